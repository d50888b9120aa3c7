// portable.h, for 64-bit ARM.
#pragma once

#include <arm_neon.h>

#include "core/kernels/portable.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline Shorts as_high_bytes(const int8_t* values) { return Shorts(vshll_n_s8(vld1_s8(values), 8)); }
inline Shorts high_product(Shorts a, Shorts b) { return Shorts(vqrdmulhq_s16(int16x8_t(a), int16x8_t(b))); }
inline Shorts saturating_sum(Shorts a, Shorts b) { return Shorts(vqaddq_s16(int16x8_t(a), int16x8_t(b))); }

inline Shorts nearest_shorts(Floats low, Floats high) {
  return Shorts(vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(float32x4_t(low))), vcvtnq_s32_f32(float32x4_t(high))));
}

inline uint16_t largest(Shorts x) { return vmaxvq_s16(int16x8_t(x)); }
inline void store_bytes(uint8_t* at, Shorts x) { vst1_u8(at, vqmovun_s16(int16x8_t(x))); }

// An activation of seven bits is also a signed byte.
using Quad = int8x16_t;
constexpr size_t kSumsAtOnce = 4;

inline Quad quad_at(const uint8_t* values) {
  typedef int32_t Four __attribute__((aligned(1), may_alias));
  return vreinterpretq_s8_s32(vdupq_n_s32(*reinterpret_cast<const Four*>(values)));
}

inline Ints add_quads(Ints sums, const int8_t* weights, Quad x) {
  const int8x16_t rows = vld1q_s8(weights);
#if defined(__ARM_FEATURE_DOTPROD)
  return Ints(vdotq_s32(int32x4_t(sums), rows, x));
#else
  return Ints(vpadalq_s16(int32x4_t(sums), vpaddq_s16(vmull_s8(vget_low_s8(rows), vget_low_s8(x)), vmull_high_s8(rows, x))));
#endif
}

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
