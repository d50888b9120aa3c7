// What avx512bw.h and vnni.h have in common.
#pragma once

#include <immintrin.h>

#include "core/kernels/kernels.h"
#include "core/kernels/simd.h"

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

// sums + the products of 32 numbers, added in pairs. Each of the two files has its own.
inline __m512i add_products(__m512i sums, const int8_t* row, const int16_t* x);

inline int32_t integer_dot(const int8_t* row, const int16_t* x, size_t width) {
  __m512i sums = _mm512_setzero_si512();
  for (size_t k = 0; k < width; k += 32) sums = add_products(sums, row + k, x + k);
  return _mm512_reduce_add_epi32(sums);
}

inline __m512i join_quarters(__m512i a, __m512i b) {
  return _mm512_add_epi32(_mm512_shuffle_i32x4(a, b, 0x88), _mm512_shuffle_i32x4(a, b, 0xDD));
}

[[gnu::always_inline]] inline void multiply_rows(const int8_t* rows, const int16_t* x, size_t width, Ints* dots) {
  __m512i sums[kPanel];
#pragma GCC unroll 16
  for (size_t i = 0; i < kPanel; ++i) sums[i] = __m512i{};
  for (size_t k = 0; k < width; k += 32) {
    const int8_t* row = rows + k;
#pragma GCC unroll 16
    for (size_t i = 0; i < kPanel; ++i) {
      sums[i] = add_products(sums[i], row, x + k);
      row += width;
    }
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

// `half(i)` is 32 bytes of row i. Vector j of the panel gets the j-th four of those bytes, of all the rows.
template <class Half>
[[gnu::always_inline]] inline void transpose(Half half, __m512i* panel) {
  const __m512i low = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), high = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
  __m512i a[8], b[8];
  for (size_t i = 0; i < 8; ++i) a[i] = _mm512_inserti64x4(_mm512_castsi256_si512(half(i)), half(i + 8), 1);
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

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
