// The context networks: from z = x W, the sum of what each word of a history contributes, to the predicted vector p.
// core/neural/tree/predictor.h and core/neural/classes/context_network.h are their counterparts in scoring.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/training/network.h"

namespace morphlm {

struct Batch {
  std::vector<int32_t> targets;
  std::vector<int32_t> pairs;  // each token's row of E, or -1
  uint64_t dropout_seed;

  size_t size() const { return targets.size(); }
};

class TrainableContextNetwork {
 public:
  virtual ~TrainableContextNetwork() = default;

  // Writes a row of `p` for each row of `z`.
  virtual void predict(const Batch& batch, const float* z, float* p) = 0;

  // For the batch last predicted: from the gradient by p, replaces `z` by its own. The network's weights take a step.
  virtual void learn(const Batch& batch, const float* dp, float* z) = 0;
};

// The deep network if there are hidden units, or else the linear one.
std::unique_ptr<TrainableContextNetwork> make_context_network(const TrainableNetwork& network);

}  // namespace morphlm
