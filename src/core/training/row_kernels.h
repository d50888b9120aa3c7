// The arithmetic of training that is not a matrix product.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/kernels/isa.h"

namespace morphlm {

constexpr float kInt16Step = 1.0f / 4096;  // of a 16-bit number, which so reaches from -8 to 8

struct RowKernels {
  // out = Σ_i weights[i] * the first `dim` numbers of row rows[i] of `table`, whose rows are `step` apart
  void (*sum_rows)(const float* table, size_t step, const int32_t* rows, const float* weights, size_t count, size_t dim, float* out);
  void (*sum_int16_rows)(const int16_t* table, size_t step, const int32_t* rows, const float* weights, size_t count, size_t dim,
                         float* out);
  // `sum_rows` backwards, from the gradient of `out`: writes that of each weight, and adds to that of the table.
  void (*sum_rows_back)(const float* table, const int32_t* rows, const float* weights, size_t count, size_t dim,
                        const float* gradient, float* weight_gradients, float* table_gradient);
  // out += weight * x
  void (*add)(const float* x, float weight, size_t dim, float* out);
  // The same, rounded up or down by chance, so that steps far below kInt16Step still count on average.
  void (*add_to_int16)(const float* x, float weight, size_t dim, int16_t* out);
  float (*dot)(const float* x, const float* y, size_t dim);
  // out = x, or out += x, with a share `rate` of x zeroed and the rest scaled up. The mask depends on `seed` alone.
  void (*drop)(const float* x, size_t dim, uint32_t seed, float rate, float* out);
  void (*add_dropped)(const float* x, size_t dim, uint32_t seed, float rate, float* out);
  // Replaces logits, to which `biases` are first added, by the gradient of weight * (-ln softmax[target] +
  // alpha * (ln Z)²), and adds that to `bias_gradient`. Returns -ln softmax[target].
  float (*softmax_gradient)(float* logits, const float* biases, size_t count, size_t target, float weight, float alpha,
                            float* bias_gradient);
  // One AdaGrad step for `count` numbers with an accumulator each.
  void (*step_each)(const float* gradient, size_t count, float rate, float* squares, float* values);
  // The same by Adam. The warm-up stands in for its correction of the first steps.
  void (*step_adam)(const float* gradient, size_t count, float rate, float* squares, float* momentum, float* values);
};

MORPHLM_DECLARE_KERNELS(RowKernels, row_kernels)

}  // namespace morphlm
