// The context networks: from z = x W, the sum of what each word of a history contributes, to the predicted vector p.
// core/neural/context_network.h is their counterpart in scoring.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/training/network.h"

namespace morphlm {

struct Batch {
  std::vector<int32_t> targets;
  std::vector<int32_t> pairs;  // each token's row of E, or -1
  uint64_t masks;              // the seed of dropout

  size_t size() const { return targets.size(); }
};

class Context {
 public:
  virtual ~Context() = default;

  // Writes a row of `p` for each row of `z`.
  virtual void predict(const Batch& batch, const float* z, float* p) = 0;

  // For the batch last predicted: replaces `z` by its gradient, and updates the network's own weights.
  virtual void learn(const Batch& batch, const float* p_gradients, float* z) = 0;
};

// The deep network if there are hidden units, or else the linear one.
std::unique_ptr<Context> make_context(const Network& network);

}  // namespace morphlm
