// The output layers: from predicted vectors p and the words that came, to the loss's gradient by p.
#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "core/training/network.h"

namespace morphlm {

using Random = std::mt19937_64;

class Output {
 public:
  virtual ~Output() = default;

  // Writes a row of `gradients` for each row of `p`, and updates the layer's own weights now or by `finish`.
  virtual void learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients) = 0;
  virtual void finish() {}
};

// The class-factored softmax, or noise-contrastive estimation if the network has noise samples.
std::unique_ptr<Output> make_output(const Network& network);

}  // namespace morphlm
