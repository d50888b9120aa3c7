// The output layers: from predicted vectors p and the words that came, to the loss's gradient by p.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/training/network.h"

namespace morphlm {

class Output {
 public:
  virtual ~Output() = default;

  // Writes a row of `gradients` for each row of `p`, and updates the layer's own weights now or by `finish`. A layer
  // that normalises also writes each target's -ln P to `surprises`.
  virtual void learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients,
                     float* surprises) = 0;
  virtual void finish() {}

  // To be called for all classes, on any of the workers, after the factors were changed from outside.
  virtual void compose(size_t /* first class */, size_t /* last */) {}
};

// The class-factored softmax, or noise-contrastive estimation if the network has noise samples.
std::unique_ptr<Output> make_output(const Network& network);

}  // namespace morphlm
