// Skip-gram over the sentences of a text. Threads share the tables without locks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/embeddings/window_kernels.h"

namespace morphlm {

struct Table {
  float* values;       // [rows][width]
  const float* rates;  // of each row
};

struct SkipGram {
  const int32_t* tokens;
  const int32_t* row_of;    // of each kind of token
  const float* keep_rates;  // the chance that a token of each kind is not skipped
  const int32_t* noise;     // rows drawn from the noise distribution; more than kNegatives of them
  size_t noise_size, width, reach;
  Table words, contexts;
  bool normalise;
};

// Learns from `count` sentences, each given as the start and the end of its tokens. `decay` multiplies every rate.
void learn(const SkipGram& model, const int64_t* sentences, size_t count, float decay, uint64_t seed);

}  // namespace morphlm
