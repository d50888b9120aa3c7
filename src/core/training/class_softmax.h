// -ln P(class(w) | h): its gradient by p, and the steps of s and t.
#pragma once

#include <cstdint>
#include <vector>

#include "core/training/buffer.h"
#include "core/training/network.h"
#include "core/training/row_kernels.h"

namespace morphlm {

// The gradient is the mean s under the softmax, less the target's. If the network has `class_draws`, that mean is taken
// over so many classes drawn from the exact softmax. This leaves one matrix product of three and has no bias. The
// target is itself one such draw, so n more add under 1/n to the gradient's variance.
class ClassSoftmax {
 public:
  explicit ClassSoftmax(const Network& network) : net_(network) {}

  // Writes a row of `gradients`, and a -ln P of `surprises`, for each row of `p`.
  void learn(const float* p, const std::vector<int32_t>& targets, Random& random, float* gradients, float* surprises);

 private:
  void by_products(const float* p, const int32_t* targets, size_t count, float* gradients, float* surprises);
  void by_draws(const float* p, const int32_t* targets, size_t count, Random& random, float* gradients, float* surprises);

  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter s_ = net_.weights.at("class_vectors"), t_ = net_.weights.at("class_biases");
  Buffer logits_, s_gradient_, t_gradient_, sums_, shares_;
  std::vector<int32_t> drawn_;
};

}  // namespace morphlm
