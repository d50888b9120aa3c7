// Fetches what queries will need before they need it. Nothing here changes a score.
#pragma once

#include <algorithm>

#include "core/kernels/prefetch.h"
#include "core/neural/projection_cache.h"

namespace morphlm {

inline void prefetch_query(const Model& model, const Word* history, WordId w) {
  const size_t positions = model.shape.order - 1;
  model.output->prefetch(w);
  model.counts.prefetch(history, positions, w);
  if (positions > 1) model.network->prefetch(history[positions - 2].id, history[positions - 1].id);
}

// For the targets of a batch, taken in order.
struct Lookahead {
  static constexpr size_t kStretch = 128;  // targets whose rare words are projected together
  static constexpr size_t kAhead = 3;      // targets between a prefetch and its use

  const Model& model;
  ProjectionCache& projections;
  const Word* words;
  const uint32_t* targets;
  size_t count;

  // Call before target i. A word's stored rows take two steps, as its number leads to theirs.
  void reach(size_t i) const {
    const size_t positions = model.shape.order - 1;
    if (i % kStretch == 0) {
      const size_t first = targets[i] - positions, last = targets[std::min(i + kStretch, count) - 1];
      projections.expect(words + first, std::min(last - first, 2 * kStretch));
    }
    if (i + 2 * kAhead < count) {
      const Word* const word = words + targets[i + 2 * kAhead];
      prefetch_query(model, word - positions, model.target(*word));
      __builtin_prefetch(model.projected_row + model.target(*word));
    }
    if (i + kAhead < count) {
      const uint32_t row = model.projected_row[model.target(words[targets[i + kAhead]])];
      if (row != Model::kNotProjected) prefetch_rows(model.projected, row * positions, positions);
    }
  }
};

}  // namespace morphlm
