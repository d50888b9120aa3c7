// The arithmetic of training that is not a matrix product.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/isa.h"

namespace morphlm {

struct RowKernels {
  // out = Σ_i weights[i] * row rows[i] of `table`
  void (*sum_rows)(const float* table, const int32_t* rows, const float* weights, size_t count, size_t dim, float* out);
  // out += weight * x
  void (*add)(const float* x, float weight, size_t dim, float* out);
  float (*dot)(const float* x, const float* y, size_t dim);
  // out = x, or out += x, with a share `rate` of x zeroed and the rest scaled up. The mask depends on `seed` alone.
  void (*drop)(const float* x, size_t dim, uint32_t seed, float rate, float* out);
  void (*add_dropped)(const float* x, size_t dim, uint32_t seed, float rate, float* out);
  // Replaces logits, to which `biases` are first added, by the gradient of weight * (-ln softmax[target] +
  // alpha * (ln Z)²), and adds that to `bias_gradient`.
  void (*softmax_gradient)(float* logits, const float* biases, size_t count, size_t target, float weight, float alpha,
                           float* bias_gradient);
  // One AdaGrad step for a row, which has one accumulator: that of its mean squared gradient.
  void (*step_row)(const float* gradient, size_t dim, float rate, float* squares, float* row);
  // One AdaGrad step for `count` numbers with an accumulator each.
  void (*step_each)(const float* gradient, size_t count, float rate, float* squares, float* values);
  // The same by Adam. The warm-up stands in for its correction of the first steps.
  void (*step_adam)(const float* gradient, size_t count, float rate, float* squares, float* momentum, float* values);
};

MORPHLM_DECLARE_KERNELS(RowKernels, row_kernels)

}  // namespace morphlm
