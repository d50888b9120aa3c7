// Compiled once per instruction set, into the namespace MORPHLM_ISA.
#include "core/training/row_kernels.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#include "core/kernels/simd.h"

namespace morphlm::MORPHLM_ISA {
namespace {

typedef int16_t Int16s __attribute__((vector_size(2 * kLanes), aligned(2), may_alias));

inline Floats widened(const float* at) { return load(at); }
inline Floats widened(const int16_t* at) {
#if defined(__AVX512F__)  // GCC would go by halves of a register
  const __m256i narrow = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  const Ints whole = reinterpret_cast<Ints>(_mm512_maskz_cvtepi16_epi32(-1, narrow));
#elif defined(__AVX2__)
  const Ints whole = reinterpret_cast<Ints>(_mm256_cvtepi16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at))));
#else
  const Ints whole = __builtin_convertvector(*reinterpret_cast<const Int16s*>(at), Ints);
#endif
  return __builtin_convertvector(whole, Floats);
}

template <class T>
constexpr float kStepOf = sizeof(T) == sizeof(float) ? 1 : kInt16Step;

// Sums kVectors * kLanes columns at a time in registers, from column k on. Returns the first column left over.
template <size_t kVectors, class T>
size_t sum_columns(const T* table, size_t step, const int32_t* rows, const float* weights, size_t count, size_t dim, size_t k,
                   float* out) {
  for (; k + kVectors * kLanes <= dim; k += kVectors * kLanes) {
    Floats sums[kVectors] = {};
    for (size_t i = 0; i < count; ++i) {
      for (size_t v = 0; v < kVectors; ++v) sums[v] += weights[i] * widened(table + rows[i] * step + k + v * kLanes);
    }
    for (size_t v = 0; v < kVectors; ++v) store(out + k + v * kLanes, kStepOf<T> * sums[v]);
  }
  return k;
}

template <class T>
void sum_rows(const T* table, size_t step, const int32_t* rows, const float* weights, size_t count, size_t dim, float* out) {
  size_t k = sum_columns<12>(table, step, rows, weights, count, dim, 0, out);
  k = sum_columns<8>(table, step, rows, weights, count, dim, k, out);
  k = sum_columns<6>(table, step, rows, weights, count, dim, k, out);
  k = sum_columns<4>(table, step, rows, weights, count, dim, k, out);
  k = sum_columns<2>(table, step, rows, weights, count, dim, k, out);
  k = sum_columns<1>(table, step, rows, weights, count, dim, k, out);
  if (k < dim && dim >= kLanes) k = sum_columns<1>(table, step, rows, weights, count, dim, dim - kLanes, out);  // overlaps
  for (; k < dim; ++k) {
    out[k] = 0;
    for (size_t i = 0; i < count; ++i) out[k] += kStepOf<T> * weights[i] * table[rows[i] * step + k];
  }
}

void add(const float* __restrict x, float weight, size_t dim, float* __restrict out) {
  for (size_t k = 0; k < dim; ++k) out[k] += weight * x[k];
}

// Lifted by 2^15, a float keeps 8 bits below the point, and the noise has as many. Its source is x itself.
void add_to_int16(const float* __restrict x, float weight, size_t dim, int16_t* __restrict out) {
  const float scale = weight / kInt16Step;
  const float mixed = x[0] + x[dim / 2] + x[dim - 1];
  uint32_t seed;
  __builtin_memcpy(&seed, &mixed, sizeof seed);
  seed *= 0x85EBCA6Bu;
#pragma omp simd
  for (uint32_t k = 0; k < uint32_t(dim); ++k) {
    const float lifted = scale * x[k] + int32_t(((seed + k * 0x9E3779B9u) >> 24) + (1 << 23)) * 0x1p-8f;
    const int32_t sum = out[k] + (int32_t(lifted) - 32768);
    const int32_t capped = sum > 32767 ? 32767 : sum;
    out[k] = capped < -32767 ? -32767 : capped;
  }
}

// `sum_of` in a tree, which a short row does not wait for as long.
inline float folded(Floats x) {
  typedef float Quad __attribute__((vector_size(16)));
  Quad sum = {x[0], x[1], x[2], x[3]};
  for (size_t i = 4; i < kLanes; i += 4) sum += Quad{x[i], x[i + 1], x[i + 2], x[i + 3]};
  sum += Quad{sum[2], sum[3], sum[0], sum[1]};
  return sum[0] + sum[1];
}

inline float dot(const float* x, const float* y, size_t dim) {
  Floats even = {}, odd = {};
  size_t k = 0;
  for (; k + 2 * kLanes <= dim; k += 2 * kLanes) {
    even += load(x + k) * load(y + k);
    odd += load(x + k + kLanes) * load(y + k + kLanes);
  }
  float sum = folded(even + odd);
  for (; k < dim; ++k) sum += x[k] * y[k];
  return sum;
}

void sum_rows_back(const float* table, const int32_t* rows, const float* weights, size_t count, size_t dim,
                   const float* gradient, float* weight_gradients, float* table_gradient) {
  const size_t whole = dim / (2 * kLanes) * (2 * kLanes);
  for (size_t i = 0; i < count; ++i) {
    const float weight = weights[i];
    const float* const row = table + rows[i] * dim;
    float* const out = table_gradient + rows[i] * dim;
    Floats sums[2] = {};
    for (size_t k = 0; k < whole; k += 2 * kLanes) {
      for (size_t v = 0; v < 2; ++v) {
        const size_t at = k + v * kLanes;
        const Floats g = load(gradient + at);
        sums[v] += g * load(row + at);
        store(out + at, load(out + at) + weight * g);
      }
    }
    float sum = folded(sums[0] + sums[1]);
    for (size_t k = whole; k < dim; ++k) {
      sum += gradient[k] * row[k];
      out[k] += weight * gradient[k];
    }
    weight_gradients[i] = sum;
  }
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

float softmax_gradient(float* __restrict logits, const float* biases, size_t count, size_t target, float weight,
                       float alpha, float* __restrict bias_gradient) {
  add(biases, 1, count, logits);
  const float peak = maximum(logits, count), of_target = logits[target];
  const size_t whole = count / kLanes * kLanes;
  Floats sums = exp_of(load_tail(logits + whole, count - whole, kLowest) - peak);
  for (size_t i = whole; i < count; ++i) logits[i] = sums[i - whole];
  for (size_t i = 0; i < whole; i += kLanes) {
    store(logits + i, exp_of(load(logits + i) - peak));
    sums += load(logits + i);
  }
  const float sum = sum_of(sums), ln_z = peak + __builtin_logf(sum);
  const float scale = weight * (1 + 2 * alpha * ln_z) / sum;
  for (size_t i = 0; i < count; ++i) {
    logits[i] *= scale;
    bias_gradient[i] += logits[i];
  }
  logits[target] -= weight;
  bias_gradient[target] -= weight;
  return ln_z - of_target;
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

const RowKernels row_kernels = {sum_rows<float>, sum_rows<int16_t>, sum_rows_back,    add,  add_to_int16, dot,
                                drop<false>,     drop<true>,        softmax_gradient, step_each, step_adam};

}  // namespace morphlm::MORPHLM_ISA
