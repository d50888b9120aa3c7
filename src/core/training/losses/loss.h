// The loss of the output layer, and its gradient.
#pragma once

#include <memory>
#include <vector>

#include "core/training/network.h"

namespace morphlm {

// Each member has a row or a number for every token of a batch.
struct Predictions {
  const std::vector<int32_t>& targets;  // the words that came
  const float* p;                       // the vectors that their histories predict
  float* dp;                            // to be written: the gradient of the loss by p
  float* losses;                        // to be written by a loss that normalises: -ln P(target | history)
};

class Loss {
 public:
  virtual ~Loss() = default;

  // All workers call this together, before they learn from weights that have been changed from outside.
  virtual void begin() {}

  // Writes the gradients by p. The output layer's own weights take their step now, or at the latest in `finish`, which
  // all workers call together.
  virtual void learn(const Predictions& batch, Random& random) = 0;
  virtual void finish() {}
};

std::unique_ptr<Loss> make_tree_loss(const TrainableNetwork& network);
std::unique_ptr<Loss> make_class_loss(const TrainableNetwork& network);

inline std::unique_ptr<Loss> make_loss(const TrainableNetwork& network) {
  return network.bytes.count("tree") ? make_tree_loss(network) : make_class_loss(network);
}

}  // namespace morphlm
