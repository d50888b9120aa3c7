// log Z of a model's softmaxes: from the cache, or computed and then cached. Not thread-safe.
#pragma once

#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "core/engine/cache.h"
#include "core/neural/model.h"

namespace morphlm {

// The p of a history.
struct Prediction {
  Quantised p;
  uint64_t key;            // stands for the model and the history
  float root_log_z = NAN;  // kept once it is known, as every word after the history needs it
};

class Normalisers {
 public:
  static constexpr SoftmaxId kEndings = UINT32_MAX;  // the softmax over the endings of unseen words

  struct Lookups {
    uint64_t hits = 0, misses = 0;
  };

  // The model must outlive this.
  Normalisers(const Model& model, std::shared_ptr<FloatCache> cache, bool normalise)
      : normalise(normalise), model_(model), cache_(std::move(cache)) {}

  // Otherwise its log Z counts as 0. Training does not hold that of the endings near 0, so it is never skipped.
  bool is_needed(SoftmaxId node) const { return node == kEndings || (normalise && (*model_.output)[node].has_choice()); }

  float log_z(SoftmaxId node, Prediction& prediction);

  // Takes a needed log Z off *ln, now or by the next flush(), so that several misses share one pass over the rows.
  // All calls between two flushes must be for one softmax.
  void subtract(SoftmaxId node, const Prediction& prediction, float* ln);
  void flush(SoftmaxId node);

  void prefetch(SoftmaxId node, uint64_t history) const { cache_->prefetch(mix(history, node)); }

  // Lookups since the last call.
  Lookups take_lookups() { return std::exchange(lookups_, {}); }

  const bool normalise;

 private:
  struct Waiter {
    size_t miss;
    float* ln;
  };

  const Affine& logits_of(SoftmaxId node) const {
    return node == kEndings ? model_.unseen->ending_logits.map : (*model_.output)[node].logits;
  }

  const Model& model_;
  const std::shared_ptr<FloatCache> cache_;
  Lookups lookups_;
  std::vector<uint64_t> missed_keys_;
  std::vector<Quantised> missed_;
  std::vector<Waiter> waiters_;
  std::vector<float> logits_;
};

}  // namespace morphlm
