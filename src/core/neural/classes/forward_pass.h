// The steps of core/neural/forward_pass.h, for a ClassNetwork.
#pragma once

#include "core/neural/classes/projection_cache.h"

namespace morphlm {

// q̃(w) and p point into `storage`, which has room for one row. `factors` is scratch space.
Quantised context_vector(const Model& model, const ClassNetwork& network, const Word& word, std::vector<uint32_t>& factors,
                         int16_t* storage);
Quantised predict(const Model& model, const ClassNetwork& network, ProjectionCache& projections, const Word* history,
                  int16_t* storage);

// From p to log10 P(word | history). The caller subtracts the normalisers between the two.
struct Terms {
  float network = 0;       // the logits along the path, and then ln P_network
  float ending_shift = 0;  // -log Z of the endings, for a word that is spelt
  Blend blend;
};
Terms unnormalised_terms(const Model& model, const ClassSoftmax& output, const Word* history, Quantised p, WordId w,
                         const Path& path);
float log10_of(const Model& model, const Terms& terms, Quantised p, const Word& word);

}  // namespace morphlm
