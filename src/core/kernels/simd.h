// Float vectors as wide as the instruction set being compiled. Only kernel sources include this, and everything
// here has internal linkage: a shared inline function could be linked in from a copy that the processor cannot run.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace {

#if defined(MORPHLM_SCALAR)  // the baseline of the benchmarks
constexpr size_t kLanes = 1;
#elif defined(__AVX512F__)
constexpr size_t kLanes = 16;
#elif defined(__AVX2__)
constexpr size_t kLanes = 8;
#else
constexpr size_t kLanes = 4;
#endif

typedef float Floats __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));
typedef int32_t Ints __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));
typedef int16_t Shorts __attribute__((vector_size(4 * kLanes), aligned(2), may_alias));

inline Floats load(const float* at) { return *reinterpret_cast<const Floats*>(at); }
inline void store(float* at, Floats x) { *reinterpret_cast<Floats*>(at) = x; }
inline Floats broadcast(float x) { return x - Floats{}; }
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }

inline float sum_of(Floats x) {
  float sum = 0;
  for (size_t i = 0; i < kLanes; ++i) sum += x[i];
  return sum;
}

inline float peak_of(Floats x) {
  float peak = x[0];
  for (size_t i = 1; i < kLanes; ++i) peak = x[i] > peak ? x[i] : peak;
  return peak;
}

// The `count` < kLanes values at `at`, then `filler`.
inline Floats load_tail(const float* at, size_t count, float filler) {
  float lanes[kLanes];
  for (size_t i = 0; i < kLanes; ++i) lanes[i] = i < count ? at[i] : filler;
  return load(lanes);
}

constexpr float kLowest = -1e30f;

inline float maximum(const float* x, size_t count) {
  const size_t whole = count / kLanes * kLanes;
  Floats best = load_tail(x + whole, count - whole, kLowest);
  for (size_t i = 0; i < whole; i += kLanes) best = larger(best, load(x + i));
  return peak_of(best);
}

// e^x for x <= 80, to a relative 4e-6, and no lower than e^-60 so that no product of it is denormal.
inline Floats exp_of(Floats x) {
  constexpr float kRound = 12582912.0f;  // 1.5 * 2^23: adding it leaves the nearest integer in the low bits
  const Floats power = larger(x, broadcast(-60.0f)) * 1.44269504f;
  const Floats shifted = power + kRound;
  const Floats r = (power - (shifted - kRound)) * 0.69314718f;
  const Floats series = 1.0f + r * (1.0f + r * (0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120)))));
  typedef uint32_t Bits __attribute__((vector_size(4 * kLanes)));
  return reinterpret_cast<Floats>(reinterpret_cast<Bits>(series) + (reinterpret_cast<Bits>(shifted) << 23));
}

}  // namespace
