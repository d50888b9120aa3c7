// Compiled once per instruction set, into the namespace MORPHLM_ISA.
#include "core/kernels.h"

#include "core/simd.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

namespace morphlm::MORPHLM_ISA {
namespace {

constexpr size_t kTile = 8;  // rows multiplied at once, so that they share the loads of x and one reduction

#if defined(__AVX2__)

#if defined(__AVX512F__)
using Sums = __m512i;
inline Sums products(const int8_t* row, const int16_t* x) {
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row));
  return _mm512_madd_epi16(_mm512_cvtepi8_epi16(bytes), _mm512_loadu_si512(x));
}
inline Sums add(Sums a, Sums b) { return _mm512_add_epi32(a, b); }
inline __m256i narrow(Sums x) {
  return _mm256_add_epi32(_mm512_extracti32x8_epi32(x, 0), _mm512_extracti32x8_epi32(x, 1));
}
inline Floats widen(const int8_t* values) {
  return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(values))));
}
#else
using Sums = __m256i;
inline Sums products(const int8_t* row, const int16_t* x) {
  return _mm256_madd_epi16(_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(row))),
                           _mm256_loadu_si256(reinterpret_cast<const __m256i*>(x)));
}
inline Sums add(Sums a, Sums b) { return _mm256_add_epi32(a, b); }
inline __m256i narrow(Sums x) { return x; }
inline Floats widen(const int8_t* values) {
  return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(values))));
}
#endif

constexpr size_t kStep = sizeof(Sums) / sizeof(int16_t);

inline int32_t integer_dot(const int8_t* row, const int16_t* x, size_t width) {
  Sums sums = products(row, x);
  for (size_t k = kStep; k < width; k += kStep) sums = add(sums, products(row + k, x + k));
  __m128i four = _mm_add_epi32(_mm256_castsi256_si128(narrow(sums)), _mm256_extracti128_si256(narrow(sums), 1));
  four = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
  return _mm_cvtsi128_si32(four) + _mm_extract_epi32(four, 1);
}

inline __m256i pair(__m256i a, __m256i b) { return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)); }

// The sums of four vectors, twice: over their low halves and over their high halves.
inline __m256i quartet(const Sums* sums) {
  const __m256i a = pair(narrow(sums[0]), narrow(sums[1])), b = pair(narrow(sums[2]), narrow(sums[3]));
  return _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
}

inline void tile_dots(const int8_t* rows, const int16_t* x, size_t width, int32_t* dots) {
  Sums sums[kTile];
  for (size_t i = 0; i < kTile; ++i) sums[i] = products(rows + i * width, x);
  for (size_t k = kStep; k < width; k += kStep) {
    for (size_t i = 0; i < kTile; ++i) sums[i] = add(sums[i], products(rows + i * width + k, x + k));
  }
  const __m256i a = quartet(sums), b = quartet(sums + 4);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(dots),
                      _mm256_add_epi32(_mm256_permute2x128_si256(a, b, 0x20), _mm256_permute2x128_si256(a, b, 0x31)));
}

#else

inline int32_t integer_dot(const int8_t* row, const int16_t* x, size_t width) {
  int32_t sum = 0;
  for (size_t k = 0; k < (width & ~(kWidthStep - 1)); ++k) sum += int16_t{row[k]} * x[k];
  return sum;
}

inline Floats widen(const int8_t* values) {
  Floats lanes;
  for (size_t i = 0; i < kLanes; ++i) lanes[i] = values[i];
  return lanes;
}

inline void tile_dots(const int8_t* rows, const int16_t* x, size_t width, int32_t* dots) {
  for (size_t i = 0; i < kTile; ++i) dots[i] = integer_dot(rows + i * width, x, width);
}

#endif

void add_floats(const float* x, size_t width, float* sum) {
  for (size_t k = 0; k < width; k += kLanes) store(sum + k, load(sum + k) + load(x + k));
}

// kColumns at a time in registers, from column k on. Returns the first column left over.
template <size_t kColumns>
size_t add_columns(const Matrix& matrix, const uint32_t* rows, const float* weights, size_t count, size_t k, float* sum) {
  constexpr size_t kVectors = kColumns / kLanes;
  for (; k + kColumns <= matrix.width; k += kColumns) {
    Floats sums[kVectors];
    for (size_t v = 0; v < kVectors; ++v) sums[v] = load(sum + k + v * kLanes);
    for (size_t i = 0; i < count; ++i) {
      const int8_t* values = matrix.values + rows[i] * matrix.width + k;
      const float scale = weights[i] * matrix.scales[rows[i]];
      for (size_t v = 0; v < kVectors; ++v) sums[v] += scale * widen(values + v * kLanes);
    }
    for (size_t v = 0; v < kVectors; ++v) store(sum + k + v * kLanes, sums[v]);
  }
  return k;
}

void add_rows(const Matrix& matrix, const uint32_t* rows, const float* weights, size_t count, float* sum) {
  const size_t done = kLanes >= 8 ? add_columns<3 * kWidthStep>(matrix, rows, weights, count, 0, sum) : 0;
  add_columns<kWidthStep>(matrix, rows, weights, count, done, sum);
}

// A bit for each lane that is above 0.
inline uint32_t positive(Floats x) {
#if defined(__AVX512F__)
  return _mm512_cmp_ps_mask(x, Floats{}, _CMP_GT_OQ);
#elif defined(__AVX2__)
  return _mm256_movemask_ps(_mm256_cmp_ps(x, Floats{}, _CMP_GT_OQ));
#else
  uint32_t bits = 0;
  for (size_t i = 0; i < kLanes; ++i) bits |= uint32_t{x[i] > 0} << i;
  return bits;
#endif
}

size_t rectify(const float* x, const float* biases, size_t width, uint32_t* places, float* values) {
  size_t count = 0;
  for (size_t first = 0; first < width; first += 64) {
    uint64_t bits = 0;
    for (size_t k = first; k < first + 64 && k < width; k += kLanes) {
      bits |= uint64_t{positive(load(x + k) + load(biases + k))} << (k - first);
    }
    for (; bits; bits &= bits - 1, ++count) {
      const size_t k = places[count] = first + __builtin_ctzll(bits);
      values[count] = x[k] + biases[k];
    }
  }
  return count;
}

float quantise(const float* x, size_t width, int16_t* __restrict values) {
  constexpr float kLargest = 16383;
  Floats peaks = broadcast(1e-20f);
  for (size_t k = 0; k < width; k += kLanes) peaks = larger(larger(load(x + k), -load(x + k)), peaks);
  float peak = 0;
  for (size_t i = 0; i < kLanes; ++i) peak = peaks[i] > peak ? peaks[i] : peak;
  const float inverse = kLargest / peak;
  // The offset makes the value positive, so that truncation rounds it.
  for (size_t k = 0; k < (width & ~(kWidthStep - 1)); ++k) values[k] = int32_t(x[k] * inverse + 16384.5f) - 16384;
  return peak / kLargest;
}

float dot(const Matrix& matrix, size_t row, Quantised x) {
  return integer_dot(matrix.values + row * matrix.width, x.values, matrix.width) * x.scale * matrix.scales[row];
}

void affine(const Matrix& matrix, const float* biases, size_t first, size_t count, Quantised x, float* __restrict out) {
  if (count < kTile) {
    for (size_t i = 0; i < count; ++i) out[i] = dot(matrix, first + i, x) + biases[first + i];
    return;
  }
  for (size_t next = 0; next < count; next += kTile) {
    const size_t at = next + kTile <= count ? next : count - kTile, row = first + at;  // the last tile overlaps
    int32_t dots[kTile];
    tile_dots(matrix.values + row * matrix.width, x.values, matrix.width, dots);
#pragma omp simd
    for (size_t i = 0; i < kTile; ++i) out[at + i] = dots[i] * x.scale * matrix.scales[row + i] + biases[row + i];
  }
}

#if defined(__AVX2__)

// A panel is kPanel rows, widened and turned so that one vector holds the same pair of columns of eight rows. Its
// products need neither widening nor sums across lanes, which pays once a few vectors share it.
constexpr size_t kPanel = 16, kFewestSharing = 3;

// Eight rows go to every second vector of `panel`.
inline void turn(const int8_t* rows, size_t width, __m256i* panel) {
  for (size_t k = 0; k < width; k += 16) {
    __m256i a[8], b[8];
    for (size_t i = 0; i < 8; ++i) {
      a[i] = _mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(rows + i * width + k)));
    }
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
}

// kGroup vectors at a time, and then the rest in a smaller group.
template <size_t kGroup>
void panel_affine(const __m256i* panel, size_t width, const float* scales, const float* biases, const Quantised* xs,
                  size_t many, float* __restrict out, size_t out_step) {
  typedef int32_t Pair __attribute__((aligned(2), may_alias));
  typedef int32_t Eight __attribute__((vector_size(32)));
  for (; many >= kGroup; many -= kGroup, xs += kGroup) {
    Eight sums[kGroup][2] = {};
    for (size_t k = 0; k < width; k += 2) {
      for (size_t g = 0; g < kGroup; ++g) {
        const __m256i x = _mm256_set1_epi32(*reinterpret_cast<const Pair*>(xs[g].values + k));
        for (size_t half = 0; half < 2; ++half) sums[g][half] += Eight(_mm256_madd_epi16(panel[k + half], x));
      }
    }
#pragma GCC unroll 8
    for (size_t g = 0; g < kGroup; ++g, out += out_step) {
      for (size_t half = 0; half < 2; ++half) {
        const __m256 dots = _mm256_cvtepi32_ps(__m256i(sums[g][half])) * xs[g].scale;
        _mm256_storeu_ps(out + 8 * half, dots * _mm256_loadu_ps(scales + 8 * half) + _mm256_loadu_ps(biases + 8 * half));
      }
    }
  }
  if constexpr (kGroup > 1) panel_affine<kGroup - 1>(panel, width, scales, biases, xs, many, out, out_step);
}

#endif

void affine_many(const Matrix& matrix, const float* biases, size_t first, size_t count, const Quantised* xs, size_t many,
                 float* out) {
#if defined(__AVX2__)
  if (count >= kPanel && many >= kFewestSharing) {
    __m256i panel[kMaxWidth];
    const size_t width = matrix.width;
    for (size_t next = 0; next < count; next += kPanel) {
      const size_t at = next + kPanel <= count ? next : count - kPanel, row = first + at;  // the last panel overlaps
      const int8_t* rows = matrix.values + row * width;
      for (size_t half = 0; half < 2; ++half) turn(rows + 8 * half * width, width, panel + half);
      for (size_t k = 0; k < kPanel * width; k += 64) __builtin_prefetch(rows + kPanel * width + k);
      panel_affine<5>(panel, width, matrix.scales + row, biases + row, xs, many, out + at, count);
    }
    return;
  }
#endif
  for (size_t i = 0; i < many; ++i) affine(matrix, biases, first, count, xs[i], out + i * count);
}

float log_sum_exp(const float* x, size_t count) {
  const float peak = maximum(x, count);
  const size_t whole = count / kLanes * kLanes;
  Floats sums = exp_of(load_tail(x + whole, count - whole, kLowest) - peak);
  for (size_t i = 0; i < whole; i += kLanes) sums += exp_of(load(x + i) - peak);
  return peak + __builtin_logf(sum_of(sums));
}

}  // namespace

const Kernels kernels = {add_floats, add_rows, rectify, quantise, dot, affine, affine_many, log_sum_exp};

}  // namespace morphlm::MORPHLM_ISA
