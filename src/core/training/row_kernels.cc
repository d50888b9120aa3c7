// Compiled once per instruction set, into the namespace MORPHLM_ISA.
#include "core/training/row_kernels.h"

#include "core/simd.h"

namespace morphlm::MORPHLM_ISA {
namespace {

// Sums kVectors * kLanes columns at a time in registers, from column k on. Returns the first column left over.
template <size_t kVectors>
size_t sum_columns(const float* table, const int32_t* rows, const float* weights, size_t count, size_t dim, size_t k,
                   float* out) {
  for (; k + kVectors * kLanes <= dim; k += kVectors * kLanes) {
    Floats sums[kVectors] = {};
    for (size_t i = 0; i < count; ++i) {
      for (size_t v = 0; v < kVectors; ++v) sums[v] += weights[i] * load(table + rows[i] * dim + k + v * kLanes);
    }
    for (size_t v = 0; v < kVectors; ++v) store(out + k + v * kLanes, sums[v]);
  }
  return k;
}

void sum_rows(const float* table, const int32_t* rows, const float* weights, size_t count, size_t dim, float* out) {
  size_t k = sum_columns<8>(table, rows, weights, count, dim, 0, out);
  k = sum_columns<4>(table, rows, weights, count, dim, k, out);
  k = sum_columns<1>(table, rows, weights, count, dim, k, out);
  if (k < dim && dim >= kLanes) k = sum_columns<1>(table, rows, weights, count, dim, dim - kLanes, out);  // overlaps
  for (; k < dim; ++k) {
    out[k] = 0;
    for (size_t i = 0; i < count; ++i) out[k] += weights[i] * table[rows[i] * dim + k];
  }
}

void add(const float* __restrict x, float weight, size_t dim, float* __restrict out) {
  for (size_t k = 0; k < dim; ++k) out[k] += weight * x[k];
}

float dot(const float* x, const float* y, size_t dim) {
  Floats even = {}, odd = {};
  size_t k = 0;
  for (; k + 2 * kLanes <= dim; k += 2 * kLanes) {
    even += load(x + k) * load(y + k);
    odd += load(x + k + kLanes) * load(y + k + kLanes);
  }
  float sum = sum_of(even + odd);
  for (; k < dim; ++k) sum += x[k] * y[k];
  return sum;
}

template <bool kAdd>
void drop(const float* x, size_t dim, uint32_t seed, float rate, float* out) {
  const int32_t threshold = rate * (1 << 24);
  const float scale = 1 / (1 - rate);
#pragma omp simd
  for (uint32_t k = 0; k < uint32_t(dim); ++k) {
    uint32_t bits = seed + k * 0x9E3779B9u;
    bits = (bits ^ bits >> 15) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
    const float kept = x[k] * (int32_t(bits >> 8) >= threshold ? scale : 0.0f);
    out[k] = kAdd ? out[k] + kept : kept;
  }
}

void softmax_gradient(float* __restrict logits, const float* biases, size_t count, size_t target, float weight,
                      float alpha, float* __restrict bias_gradient) {
  add(biases, 1, count, logits);
  const float peak = maximum(logits, count);
  const size_t whole = count / kLanes * kLanes;
  Floats sums = exp_of(load_tail(logits + whole, count - whole, kLowest) - peak);
  for (size_t i = whole; i < count; ++i) logits[i] = sums[i - whole];
  for (size_t i = 0; i < whole; i += kLanes) {
    store(logits + i, exp_of(load(logits + i) - peak));
    sums += load(logits + i);
  }
  const float sum = sum_of(sums);
  const float scale = weight * (alpha ? 1 + 2 * alpha * (peak + __builtin_logf(sum)) : 1) / sum;
  for (size_t i = 0; i < count; ++i) bias_gradient[i] += logits[i] *= scale;
  logits[target] -= weight;
  bias_gradient[target] -= weight;
}

void step_row(const float* gradient, size_t dim, float rate, float* squares, float* row) {
  const float total = *squares += dot(gradient, gradient, dim) / dim;
  add(gradient, -rate / __builtin_sqrtf(total), dim, row);
}

void step_each(const float* gradient, size_t count, float rate, float* __restrict squares, float* __restrict values) {
  for (size_t i = 0; i < count; ++i) {
    squares[i] += gradient[i] * gradient[i];
    values[i] -= rate * gradient[i] / __builtin_sqrtf(squares[i]);
  }
}

void step_adam(const float* gradient, size_t count, float rate, float* __restrict squares, float* __restrict momentum,
               float* __restrict values) {
  constexpr float kFloor = 1e-12f;  // also keeps the squares of a unit that is never active from becoming denormal
  for (size_t i = 0; i < count; ++i) {
    momentum[i] += 0.1f * (gradient[i] + kFloor - momentum[i]);
    squares[i] += 0.01f * (gradient[i] * gradient[i] + kFloor - squares[i]);
    values[i] -= rate * momentum[i] / __builtin_sqrtf(squares[i]);
  }
}

}  // namespace

const RowKernels row_kernels = {sum_rows,         add,      dot,       drop<false>, drop<true>,
                                softmax_gradient, step_row, step_each, step_adam};

}  // namespace morphlm::MORPHLM_ISA
