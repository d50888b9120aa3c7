// portable.h, for AVX-512 with VNNI and without.
#pragma once

#include "core/kernels/avx512bw.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline Shorts as_high_bytes(const int8_t* values) { return Shorts(_mm512_slli_epi16(_mm512_cvtepi8_epi16(load_half(values)), 8)); }
inline Shorts high_product(Shorts a, Shorts b) { return Shorts(_mm512_mulhrs_epi16(__m512i(a), __m512i(b))); }
inline Shorts saturating_sum(Shorts a, Shorts b) { return Shorts(_mm512_adds_epi16(__m512i(a), __m512i(b))); }

inline Shorts nearest_shorts(Floats low, Floats high) {
  const auto nearest = [](Floats x) { return _mm512_cvtps_epi32(_mm512_min_ps(x, broadcast(INT16_MAX))); };
  const __m512i order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
  return Shorts(_mm512_permutexvar_epi64(order, _mm512_packs_epi32(nearest(low), nearest(high))));
}

inline uint16_t largest(Shorts x) {
  const __m256i half = _mm256_max_epi16(_mm512_castsi512_si256(__m512i(x)), _mm512_extracti64x4_epi64(__m512i(x), 1));
  return ~_mm_cvtsi128_si32(_mm_minpos_epu16(~_mm_max_epi16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1))));
}

inline void store_bytes(uint8_t* at, Shorts x) { _mm256_storeu_si256(reinterpret_cast<__m256i*>(at), _mm512_cvtepi16_epi8(__m512i(x))); }

using Quad = __m512i;

inline Quad quad_at(const uint8_t* values) {
  typedef int32_t Four __attribute__((aligned(1), may_alias));
  return _mm512_set1_epi32(*reinterpret_cast<const Four*>(values));
}

#if defined(__AVX512VNNI__)
constexpr size_t kSumsAtOnce = 4;

// GCC would copy each sum to another register and back if the instruction were an intrinsic.
inline Ints add_quads(Ints sums, const int8_t* weights, Quad x) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(x), "m"(*reinterpret_cast<const __m512i*>(weights)));
  return sums;
}
#else
constexpr size_t kSumsAtOnce = 1;

inline Ints add_quads(Ints sums, const int8_t* weights, Quad x) {
  sums += Ints(_mm512_madd_epi16(_mm512_maddubs_epi16(x, _mm512_load_si512(weights)), _mm512_set1_epi16(1)));
  asm("" : "+v"(sums));  // or GCC puts the additions off, and runs out of registers
  return sums;
}
#endif

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
