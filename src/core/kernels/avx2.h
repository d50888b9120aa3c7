// portable.h, for AVX2.
#pragma once

#include <immintrin.h>

#include "core/kernels/kernels.h"
#include "core/kernels/simd.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline __m256i widen_pairs(const int8_t* values) {
  return _mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(values)));
}

inline Floats widen(const int8_t* values) {
  return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(values))));
}

inline Floats load_first(const float* at, size_t count, float filler) {
  const Ints wanted = Ints{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<int32_t>(count);
  return wanted ? Floats(_mm256_maskload_ps(at, __m256i(wanted))) : broadcast(filler);
}

// Joins all lanes into the first.
template <class Join>
inline Floats fold(Floats x, Join join) {
  x = join(x, _mm256_permute2f128_ps(x, x, 1));
  x = join(x, _mm256_permute_ps(x, 0x4E));
  return join(x, _mm256_permute_ps(x, 0xB1));
}

inline float lane_sum(Floats x) { return fold(x, [](Floats a, Floats b) { return a + b; })[0]; }
inline float lane_peak(Floats x) { return fold(x, larger)[0]; }
inline Floats exponential(Floats x) { return exp_of(x); }

inline size_t list_positive(Floats x, uint32_t first, uint32_t* places, float* values) {
  size_t count = 0;
  for (uint32_t bits = _mm256_movemask_ps(Floats(x > 0)); bits; bits &= bits - 1) {
    const uint32_t lane = __builtin_ctz(bits);
    places[count] = first + lane;
    values[count] = x[lane];
    ++count;
  }
  return count;
}

inline Ints products(const int8_t* row, const int16_t* x) {
  return Ints(_mm256_madd_epi16(widen_pairs(row), _mm256_loadu_si256(reinterpret_cast<const __m256i*>(x))));
}

inline int32_t integer_dot(const int8_t* row, const int16_t* x, size_t width) {
  Ints sums = {};
  for (size_t k = 0; k < width; k += 32) sums += products(row + k, x + k) + products(row + k + 16, x + k + 16);
  return Ints(fold(Floats(sums), [](Floats a, Floats b) { return Floats(Ints(a) + Ints(b)); }))[0];
}

inline __m256i pair(Ints a, Ints b) {
  return _mm256_add_epi32(_mm256_unpacklo_epi32(__m256i(a), __m256i(b)), _mm256_unpackhi_epi32(__m256i(a), __m256i(b)));
}

// The sums of four vectors, twice: over their low halves and over their high halves.
inline __m256i quartet(const Ints* sums) {
  const __m256i a = pair(sums[0], sums[1]), b = pair(sums[2], sums[3]);
  return _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
}

inline void multiply_rows(const int8_t* rows, const int16_t* x, size_t width, Ints* dots) {
  for (size_t half = 0; half < 2; ++half) {
    Ints sums[8] = {};
    for (size_t k = 0; k < width; k += 16) {
      for (size_t i = 0; i < 8; ++i) sums[i] += products(rows + i * width + k, x + k);
    }
    const __m256i a = quartet(sums), b = quartet(sums + 4);
    dots[half] = Ints(_mm256_permute2x128_si256(a, b, 0x20)) + Ints(_mm256_permute2x128_si256(a, b, 0x31));
    rows += 8 * width;
  }
}

// One vector of a panel holds the same pair of columns of eight rows, so its products need no sums across lanes.
using Weight = int16_t;
using Operands = Vectors;
constexpr size_t kGroup = 5, kFewestToTurn = 3;

inline void turn(const int8_t* rows, size_t width, Weight* weights) {
  for (size_t half = 0; half < 2; ++half) {
    __m256i* const panel = reinterpret_cast<__m256i*>(weights) + half;
    for (size_t k = 0; k < width; k += 16) {
      __m256i a[8], b[8];
      for (size_t i = 0; i < 8; ++i) a[i] = widen_pairs(rows + i * width + k);
      for (size_t i = 0; i < 8; i += 2) {
        b[i] = _mm256_unpacklo_epi32(a[i], a[i + 1]);
        b[i + 1] = _mm256_unpackhi_epi32(a[i], a[i + 1]);
      }
      for (size_t i = 0; i < 8; i += 2) {
        const size_t from = i / 4 * 4 + i / 2 % 2;
        a[i] = _mm256_unpacklo_epi64(b[from], b[from + 2]);
        a[i + 1] = _mm256_unpackhi_epi64(b[from], b[from + 2]);
      }
      for (size_t i = 0; i < 4; ++i) {
        panel[k + 2 * i] = _mm256_permute2x128_si256(a[i], a[i + 4], 0x20);
        panel[k + 2 * i + 8] = _mm256_permute2x128_si256(a[i], a[i + 4], 0x31);
      }
    }
    rows += 8 * width;
  }
}

template <size_t kCount>
inline void multiply(const Operands& operands, const Weight* weights, size_t first, Ints (*dots)[2]) {
  typedef int32_t Pair __attribute__((aligned(2), may_alias));
  const __m256i* const panel = reinterpret_cast<const __m256i*>(weights);
  Ints sums[kCount][2] = {};
  for (size_t k = 0; k < operands.width; k += 2) {
    for (size_t g = 0; g < kCount; ++g) {
      const __m256i x = _mm256_set1_epi32(*reinterpret_cast<const Pair*>(operands.xs[first + g].values + k));
      for (size_t half = 0; half < 2; ++half) sums[g][half] += Ints(_mm256_madd_epi16(panel[k + half], x));
    }
  }
#pragma GCC unroll 8
  for (size_t g = 0; g < kCount; ++g) {
    dots[g][0] = sums[g][0];
    dots[g][1] = sums[g][1];
  }
}

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
