// What byte_kernels.cc needs of an instruction set, in plain C++. The other files here give the same results.
#pragma once

#include "core/kernels/portable.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline int16_t saturated(int32_t x) { return x > INT16_MAX ? INT16_MAX : x < INT16_MIN ? INT16_MIN : x; }

template <class Lane>
inline Shorts shorts_of(Lane lane) {
  Shorts lanes;
  for (size_t i = 0; i < 2 * kLanes; ++i) lanes[i] = lane(i);
  return lanes;
}

inline Shorts as_high_bytes(const int8_t* values) {
  return shorts_of([&](size_t i) { return values[i] * 256; });
}

// a b / 2^15, rounded. b is not negative.
inline Shorts high_product(Shorts a, Shorts b) {
  return shorts_of([&](size_t i) { return (a[i] * b[i] + (1 << 14)) >> 15; });
}

inline Shorts saturating_sum(Shorts a, Shorts b) {
  return shorts_of([&](size_t i) { return saturated(a[i] + b[i]); });
}

// The lanes of both, rounded to even and saturated.
inline Shorts nearest_shorts(Floats low, Floats high) {
  constexpr float kRound = 12582912.0f;  // 1.5 * 2^23, beside which a float has no room for a fraction
  const auto nearest = [](Floats x) {
    return __builtin_convertvector(-larger(-larger(x, broadcast(INT16_MIN)), broadcast(-INT16_MAX)) + kRound - kRound, Ints);
  };
  const Ints halves[] = {nearest(low), nearest(high)};
  return shorts_of([&](size_t i) { return halves[i / kLanes][i % kLanes]; });
}

// No lane of these two is negative.
inline uint16_t largest(Shorts x) {
  int16_t peak = 0;
  for (size_t i = 0; i < 2 * kLanes; ++i) peak = x[i] > peak ? x[i] : peak;
  return peak;
}
inline void store_bytes(uint8_t* at, Shorts x) {
  for (size_t i = 0; i < 2 * kLanes; ++i) at[i] = x[i];
}

// Four activations. `add_quads` adds to each lane their products with its four weights.
struct Quad {
  Shorts low, high;  // the bytes of each pair
};
constexpr size_t kSumsAtOnce = 1;  // that it takes to cover the latency of `add_quads`

typedef uint16_t ShortBits __attribute__((vector_size(4 * kLanes)));
typedef uint32_t IntBits __attribute__((vector_size(4 * kLanes)));

inline Quad split(Shorts pairs) { return {Shorts(ShortBits(pairs) << 8) >> 8, pairs >> 8}; }

inline Quad quad_at(const uint8_t* values) {
  int32_t four;
  __builtin_memcpy(&four, values, sizeof four);
  return split(Shorts(Ints{} + four));
}

inline Ints add_quads(Ints sums, const int8_t* weights, Quad x) {
  const Quad rows = split(*reinterpret_cast<const Shorts*>(weights));
  const Ints pairs = Ints(rows.low * x.low + rows.high * x.high);
  return sums + (Ints(IntBits(pairs) << 16) >> 16) + (pairs >> 16);
}

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
