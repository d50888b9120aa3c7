// portable.h, for AVX-512 without VNNI.
#pragma once

#include "core/kernels/avx512.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline __m512i add_products(__m512i sums, const int8_t* row, const int16_t* x) {
  return _mm512_add_epi32(sums, _mm512_madd_epi16(_mm512_cvtepi8_epi16(load_half(row)), _mm512_loadu_si512(x)));
}

// One vector of a panel holds the same pair of columns of all its rows.
using Weight = int16_t;
using Operands = Vectors;
constexpr size_t kGroup = 9, kFewestToTurn = 4;

inline void turn(const int8_t* rows, size_t width, Weight* weights) {
  for (size_t k = 0; k < width; k += 16) {
    const auto half = [&](size_t i) {
      return _mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(rows + i * width + k)));
    };
    transpose(half, reinterpret_cast<__m512i*>(weights + kPanel * k));
  }
}

template <size_t kCount>
[[gnu::always_inline]] inline void multiply(const Operands& operands, const Weight* weights, size_t first, Ints (*dots)[1]) {
  typedef int32_t Pair __attribute__((aligned(2), may_alias));
  const __m512i* panel = reinterpret_cast<const __m512i*>(weights);
  Ints sums[kCount] = {};
  for (size_t k = 0; k < operands.width; k += 16) {
#pragma GCC unroll 16
    for (size_t g = 0; g < kCount; ++g) {
      const Pair* pairs = reinterpret_cast<const Pair*>(operands.xs[first + g].values + k);
#pragma GCC unroll 8
      for (size_t j = 0; j < 8; ++j) sums[g] += Ints(_mm512_madd_epi16(panel[j], _mm512_set1_epi32(pairs[j])));
      asm("" : "+v"(sums[g]));  // or GCC puts the additions off, and runs out of registers
    }
    panel += 8;
  }
#pragma GCC unroll 16
  for (size_t g = 0; g < kCount; ++g) dots[g][0] = sums[g];
}

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
