// portable.h, for AVX2.
#pragma once

#include "core/kernels/avx2.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline Shorts as_high_bytes(const int8_t* values) { return Shorts(_mm256_slli_epi16(widen_pairs(values), 8)); }
inline Shorts high_product(Shorts a, Shorts b) { return Shorts(_mm256_mulhrs_epi16(__m256i(a), __m256i(b))); }
inline Shorts saturating_sum(Shorts a, Shorts b) { return Shorts(_mm256_adds_epi16(__m256i(a), __m256i(b))); }

inline Shorts nearest_shorts(Floats low, Floats high) {
  const auto nearest = [](Floats x) { return _mm256_cvtps_epi32(_mm256_min_ps(x, broadcast(INT16_MAX))); };
  return Shorts(_mm256_permute4x64_epi64(_mm256_packs_epi32(nearest(low), nearest(high)), 0xD8));
}

inline __m128i low_half(Shorts x) { return _mm256_castsi256_si128(__m256i(x)); }
inline __m128i high_half(Shorts x) { return _mm256_extracti128_si256(__m256i(x), 1); }

inline uint16_t largest(Shorts x) { return ~_mm_cvtsi128_si32(_mm_minpos_epu16(~_mm_max_epi16(low_half(x), high_half(x)))); }

inline void store_bytes(uint8_t* at, Shorts x) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(at), _mm_packus_epi16(low_half(x), high_half(x)));
}

using Quad = __m256i;
constexpr size_t kSumsAtOnce = 1;

inline Quad quad_at(const uint8_t* values) {
  typedef int32_t Four __attribute__((aligned(1), may_alias));
  return _mm256_set1_epi32(*reinterpret_cast<const Four*>(values));
}

inline Ints add_quads(Ints sums, const int8_t* weights, Quad x) {
  const __m256i pairs = _mm256_maddubs_epi16(x, _mm256_load_si256(reinterpret_cast<const __m256i*>(weights)));
  sums += Ints(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  asm("" : "+x"(sums));  // or GCC puts the additions off, and runs out of registers
  return sums;
}

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
