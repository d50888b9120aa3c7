// log Z of a model's softmaxes: from the cache, or computed and then cached. Not thread-safe.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "core/neural/classes/class_softmax.h"
#include "core/neural/scorer.h"

namespace morphlm {

class Normalisers {
 public:
  static constexpr SoftmaxId kEndings = UINT32_MAX;  // the softmax over the endings of unseen words

  // All three must outlive this. `lookups` counts those in the cache.
  Normalisers(const Model& model, const ClassSoftmax& output, Lookups& lookups, std::shared_ptr<FloatCache> cache, bool normalise)
      : normalise(normalise), model_(model), output_(output), lookups_(lookups), cache_(std::move(cache)) {}

  // Otherwise its log Z counts as 0. Training does not hold that of the endings near 0, so it is never skipped.
  bool is_needed(SoftmaxId node) const { return node == kEndings || (normalise && output_[node].has_choice()); }

  float log_z(SoftmaxId node, Prediction& prediction);

  // Takes a needed log Z off *ln, now or by the next flush(), so that several misses share one pass over the rows.
  // All calls between two flushes must be for one softmax.
  void subtract(SoftmaxId node, const Prediction& prediction, float* ln);
  void flush(SoftmaxId node);

  void prefetch(SoftmaxId node, uint64_t history) const { cache_->prefetch(mix(history, node)); }

  const bool normalise;

 private:
  struct Waiter {
    size_t miss;
    float* ln;
  };

  const Affine& logits_of(SoftmaxId node) const {
    return node == kEndings ? model_.unseen->ending_logits.map : output_.map_of(node);
  }

  const Model& model_;
  const ClassSoftmax& output_;
  Lookups& lookups_;
  const std::shared_ptr<FloatCache> cache_;
  std::vector<uint64_t> missed_keys_;
  std::vector<Quantised> missed_;
  std::vector<Waiter> waiters_;
  std::vector<float> logits_;
};

}  // namespace morphlm
