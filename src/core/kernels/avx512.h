// portable.h, for AVX-512 with VNNI.
#pragma once

#include <immintrin.h>

#include "core/kernels.h"
#include "core/simd.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline __m256i load_half(const void* at) { return _mm256_loadu_si256(static_cast<const __m256i*>(at)); }

inline Floats widen(const int8_t* values) {
  return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(values))));
}

inline Floats load_first(const float* at, size_t count, float filler) {
  return _mm512_mask_loadu_ps(broadcast(filler), (1u << count) - 1, at);
}

inline float lane_sum(Floats x) { return _mm512_reduce_add_ps(x); }
inline float lane_peak(Floats x) { return _mm512_reduce_max_ps(x); }

// 2^n times a polynomial in the fraction, to a relative 4e-6. Like exp_of, it stops short of denormal numbers.
inline Floats exponential(Floats x) {
  const Floats power = Floats(_mm512_max_ps(x, broadcast(-60.0f))) * 1.44269504f;
  const Floats f = _mm512_reduce_ps(power, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
  return _mm512_scalef_ps(1.0000026f + f * (0.69300383f + f * (0.24144276f + f * (0.05201146f + f * 0.01353417f))), power);
}

inline size_t list_positive(Floats x, uint32_t first, uint32_t* places, float* values) {
  const __mmask16 positive = _mm512_cmp_ps_mask(x, Floats{}, _CMP_GT_OQ);
  const Ints numbers = Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + static_cast<int32_t>(first);
  _mm512_storeu_si512(places, _mm512_maskz_compress_epi32(positive, __m512i(numbers)));
  store(values, _mm512_maskz_compress_ps(positive, x));
  return __builtin_popcount(positive);
}

// Here and below, GCC would copy each sum to another register and back if the instruction were an intrinsic.
inline __m512i add_products(__m512i sums, const int8_t* row, const int16_t* x) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(_mm512_cvtepi8_epi16(load_half(row))), "v"(_mm512_loadu_si512(x)));
  return sums;
}

inline int32_t integer_dot(const int8_t* row, const int16_t* x, size_t width) {
  __m512i sums = _mm512_setzero_si512();
  for (size_t k = 0; k < width; k += 32) sums = add_products(sums, row + k, x + k);
  return _mm512_reduce_add_epi32(sums);
}

// One vector of a panel holds the same four columns of all its rows, each plus 128, as VNNI wants one side unsigned.
using Weight = uint8_t;
constexpr size_t kGroup = 9, kFewestToTurn = 2;

inline void turn(const int8_t* rows, size_t width, Weight* weights) {
  __m512i* panel = reinterpret_cast<__m512i*>(weights);
  const __m512i low = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), high = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
  for (size_t k = 0; k < width; k += 32, panel += 8) {
    __m512i a[8], b[8];
    for (size_t i = 0; i < 8; ++i) {
      const int8_t* const row = rows + i * width + k;
      a[i] = _mm512_inserti64x4(_mm512_castsi256_si512(load_half(row)), load_half(row + 8 * width), 1) ^ _mm512_set1_epi8(-128);
    }
    for (size_t i = 0; i < 8; i += 2) {
      b[i] = _mm512_unpacklo_epi32(a[i], a[i + 1]);
      b[i + 1] = _mm512_unpackhi_epi32(a[i], a[i + 1]);
    }
    for (size_t i = 0; i < 8; i += 2) {
      const size_t from = i / 4 * 4 + i / 2 % 2;
      a[i] = _mm512_unpacklo_epi64(b[from], b[from + 2]);
      a[i + 1] = _mm512_unpackhi_epi64(b[from], b[from + 2]);
    }
    for (size_t i = 0; i < 4; ++i) {
      panel[i] = _mm512_permutex2var_epi64(a[i], low, a[i + 4]);
      panel[i + 4] = _mm512_permutex2var_epi64(a[i], high, a[i + 4]);
    }
  }
}

// Each number is cut into two bytes, as 128 high + low. Vectors that came from bytes have no low part, and take half the time.
class Operands {
 public:
  Operands(const Quantised* xs, size_t many, size_t width) : xs_(xs), width_(width) {
    __m512i any_low = _mm512_setzero_si512();
    for (size_t i = 0; i < many; ++i) {
      __m512i sums = _mm512_setzero_si512();
      for (size_t k = 0; k < width; k += 32) {
        const __m512i x = _mm512_loadu_si512(xs[i].values + k), low = x & _mm512_set1_epi16(127);
        _mm256_store_si256(reinterpret_cast<__m256i*>(&parts_[k / 32][0][i]), _mm512_cvtepi16_epi8(_mm512_srai_epi16(x, 7)));
        _mm256_store_si256(reinterpret_cast<__m256i*>(&parts_[k / 32][1][i]), _mm512_cvtepi16_epi8(low));
        sums = _mm512_dpwssd_epi32(sums, x, _mm512_set1_epi16(-128));
        any_low |= low;
      }
      offsets_[i] = _mm512_reduce_add_epi32(sums);
    }
    has_low_ = _mm512_test_epi32_mask(any_low, any_low);
  }

  template <size_t kCount>
  [[gnu::always_inline]] void multiply(const Weight* weights, size_t first, Ints (*dots)[1]) const {
    has_low_ ? multiply<kCount, 2>(weights, first, dots) : multiply<kCount, 1>(weights, first, dots);
  }

  [[gnu::always_inline]] void multiply_rows(const int8_t* rows, size_t which, Ints* dots) const {
    __m512i sums[kPanel];
#pragma GCC unroll 16
    for (size_t i = 0; i < kPanel; ++i) sums[i] = __m512i{};
    for (size_t k = 0; k < width_; k += 32) {
      const int8_t* row = rows + k;
#pragma GCC unroll 16
      for (size_t i = 0; i < kPanel; ++i, row += width_) sums[i] = add_products(sums[i], row, xs_[which].values + k);
    }
    const auto add = [](__m512i a, __m512i b) { return _mm512_add_epi32(a, b); };
    __m512i a[8], b[4], c[2];
    for (size_t i = 0; i < 8; ++i) {
      a[i] = add(_mm512_unpacklo_epi32(sums[2 * i], sums[2 * i + 1]), _mm512_unpackhi_epi32(sums[2 * i], sums[2 * i + 1]));
    }
    for (size_t i = 0; i < 4; ++i) b[i] = add(_mm512_unpacklo_epi64(a[2 * i], a[2 * i + 1]), _mm512_unpackhi_epi64(a[2 * i], a[2 * i + 1]));
    for (size_t i = 0; i < 2; ++i) c[i] = join_quarters(b[2 * i], b[2 * i + 1]);
    *dots = Ints(join_quarters(c[0], c[1]));
  }

 private:
  static __m512i join_quarters(__m512i a, __m512i b) {
    return _mm512_add_epi32(_mm512_shuffle_i32x4(a, b, 0x88), _mm512_shuffle_i32x4(a, b, 0xDD));
  }

  // Several sums for each vector, where there are too few vectors to cover the latency of one. The sums may wrap around.
  template <size_t kCount, size_t kParts>
  [[gnu::always_inline]] void multiply(const Weight* weights, size_t first, Ints (*dots)[1]) const {
    constexpr size_t kChains = kCount * kParts > 6 ? 1 : kCount * kParts > 3 ? 2 : 4;
    const __m512i* panel = reinterpret_cast<const __m512i*>(weights);
    __m512i sums[kCount][kParts][kChains];
#pragma GCC unroll 32
    for (size_t n = 0; n < kCount * kParts * kChains; ++n) sums[n / kChains / kParts][n / kChains % kParts][n % kChains] = __m512i{};
    for (size_t stretch = 0; stretch < width_ / 32; ++stretch, panel += 8) {
      const int32_t* parts = parts_[stretch][0][first];
      asm("" : "+r"(parts));  // or GCC works out each address apart
#pragma GCC unroll 256
      for (size_t n = 0; n < 8 * kCount * kParts; ++n) {
        const size_t k = n / (kCount * kParts), g = n / kParts % kCount, part = n % kParts;
        __m512i& sum = sums[g][part][k % kChains];
        asm("vpdpbusd %2%{1to16%}, %1, %0" : "+v"(sum) : "v"(panel[k]), "m"(parts[(part * kMostOperands + g) * 8 + k]));
      }
    }
#pragma GCC unroll 16
    for (size_t g = 0; g < kCount; ++g) {
      __m512i high = sums[g][0][0], rest = _mm512_set1_epi32(offsets_[first + g]);
#pragma GCC unroll 4
      for (size_t chain = 0; chain < kChains; ++chain) {
        if (chain) high = _mm512_add_epi32(high, sums[g][0][chain]);
        if (kParts == 2) rest = _mm512_add_epi32(rest, sums[g][kParts - 1][chain]);
      }
      dots[g][0] = Ints(_mm512_add_epi32(_mm512_slli_epi32(high, 7), rest));
    }
  }

  const Quantised* xs_;
  size_t width_;
  bool has_low_;
  int32_t offsets_[kMostOperands];  // take the rows' 128 off again
  alignas(64) int32_t parts_[kMaxWidth / 32][2][kMostOperands][8];
};

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
