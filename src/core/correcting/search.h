// A beam search over the readings of a sentence, which gives each its probability.
#pragma once

#include "core/correcting/readings.h"

namespace morphlm {

// A reading of the tokens from `from` up to `to`.
struct Arc {
  uint32_t from, to;
  const Reading* reading;
  float cost;
  double chance = 0;  // that the sentence was meant with it
};

// Its arcs are in the order of `from`. Each token has at least one that covers only itself.
using Sentence = std::vector<Arc>;

// Sets each arc's chance. The sentences advance together, so that the model is asked in batches.
void weigh_arcs(const LanguageModel& model, std::vector<Sentence>& sentences);

}  // namespace morphlm
