// From z = x W, the sum of what each word of a history contributes, to the predicted vector p. Immutable.
// core/training/context_network.h is its counterpart in training.
#pragma once

#include <memory>

#include "core/neural/network.h"

namespace morphlm {

// This one is the linear network: W = C, and p = z.
class ContextNetwork {
 public:
  explicit ContextNetwork(size_t span) : span(span) {}
  virtual ~ContextNetwork() = default;

  // Leaves p at the start of z. The history's last words are `older` and `last`.
  virtual void predict(WordId /*older*/, WordId /*last*/, float* /*z*/) const {}

  // Starts the loads that `predict` will wait for.
  virtual void prefetch(WordId /*older*/, WordId /*last*/) const {}

  const size_t span;  // the length of z
};

// The network whose sections the file has. Throws FileError.
std::unique_ptr<const ContextNetwork> read_context_network(const ModelFile& file, const Shape& shape);

}  // namespace morphlm
