// portable.h, for AVX-512 with VNNI.
#pragma once

#include "core/kernels/avx512.h"

namespace morphlm::MORPHLM_ISA {
namespace {

// Here and below, GCC would copy each sum to another register and back if the instruction were an intrinsic.
inline __m512i add_products(__m512i sums, const int8_t* row, const int16_t* x) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(_mm512_cvtepi8_epi16(load_half(row))), "v"(_mm512_loadu_si512(x)));
  return sums;
}

// One vector of a panel holds the same four columns of all its rows, each plus 128, as VNNI wants one side unsigned.
using Weight = uint8_t;
constexpr size_t kGroup = 9, kFewestToTurn = 2;

inline void turn(const int8_t* rows, size_t width, Weight* weights) {
  for (size_t k = 0; k < width; k += 32) {
    const auto half = [&](size_t i) { return load_half(rows + i * width + k) ^ _mm256_set1_epi8(-128); };
    transpose(half, reinterpret_cast<__m512i*>(weights + kPanel * k));
  }
}

// Each number is cut into two bytes, as 128 high + low. Vectors that came from bytes have no low part, and take half the time.
struct Operands {
  Operands(const Quantised* xs, size_t many, size_t width) : width(width) {
    __m512i any_low = _mm512_setzero_si512();
    for (size_t i = 0; i < many; ++i) {
      __m512i sums = _mm512_setzero_si512();
      for (size_t k = 0; k < width; k += 32) {
        const __m512i x = _mm512_loadu_si512(xs[i].values + k), low = x & _mm512_set1_epi16(127);
        _mm256_store_si256(reinterpret_cast<__m256i*>(&bytes[k / 32][0][i]), _mm512_cvtepi16_epi8(_mm512_srai_epi16(x, 7)));
        _mm256_store_si256(reinterpret_cast<__m256i*>(&bytes[k / 32][1][i]), _mm512_cvtepi16_epi8(low));
        sums = _mm512_dpwssd_epi32(sums, x, _mm512_set1_epi16(-128));
        any_low |= low;
      }
      offsets[i] = _mm512_reduce_add_epi32(sums);
    }
    has_low = _mm512_test_epi32_mask(any_low, any_low);
  }

  // Each sum is split into chains, where there are too few sums to cover the latency of one.
  static constexpr size_t chains_for(size_t sums) {
    if (sums > 6) return 1;
    return sums > 3 ? 2 : 4;
  }

  // The sums may wrap around.
  template <size_t kCount, size_t kParts>
  [[gnu::always_inline]] void multiply(const Weight* weights, size_t first, Ints (*dots)[1]) const {
    constexpr size_t kChains = chains_for(kCount * kParts);
    const __m512i* panel = reinterpret_cast<const __m512i*>(weights);
    __m512i sums[kCount][kParts][kChains];
#pragma GCC unroll 32
    for (size_t n = 0; n < kCount * kParts * kChains; ++n) sums[n / kChains / kParts][n / kChains % kParts][n % kChains] = __m512i{};
    for (size_t stretch = 0; stretch < width / 32; ++stretch) {
      const int32_t* parts = bytes[stretch][0][first];
      asm("" : "+r"(parts));  // or GCC works out each address apart
#pragma GCC unroll 256
      for (size_t n = 0; n < 8 * kCount * kParts; ++n) {
        const size_t k = n / (kCount * kParts), g = n / kParts % kCount, part = n % kParts;
        __m512i& sum = sums[g][part][k % kChains];
        asm("vpdpbusd %2%{1to16%}, %1, %0" : "+v"(sum) : "v"(panel[k]), "m"(parts[(part * kMostOperands + g) * 8 + k]));
      }
      panel += 8;
    }
#pragma GCC unroll 16
    for (size_t g = 0; g < kCount; ++g) {
      __m512i high = sums[g][0][0], rest = _mm512_set1_epi32(offsets[first + g]);
#pragma GCC unroll 4
      for (size_t chain = 0; chain < kChains; ++chain) {
        if (chain) high = _mm512_add_epi32(high, sums[g][0][chain]);
        if (kParts == 2) rest = _mm512_add_epi32(rest, sums[g][kParts - 1][chain]);
      }
      dots[g][0] = Ints(_mm512_add_epi32(_mm512_slli_epi32(high, 7), rest));
    }
  }

  size_t width;
  bool has_low;
  int32_t offsets[kMostOperands];  // take the rows' 128 off again
  alignas(64) int32_t bytes[kMaxWidth / 32][2][kMostOperands][8];
};

template <size_t kCount>
[[gnu::always_inline]] inline void multiply(const Operands& operands, const Weight* weights, size_t first, Ints (*dots)[1]) {
  if (operands.has_low) {
    operands.multiply<kCount, 2>(weights, first, dots);
  } else {
    operands.multiply<kCount, 1>(weights, first, dots);
  }
}

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
