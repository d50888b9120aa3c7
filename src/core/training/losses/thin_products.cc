// Compiled once per instruction set, into the namespace MORPHLM_ISA.
#include "core/training/losses/thin_products.h"

#include "core/kernels/simd.h"

namespace morphlm::MORPHLM_ISA {
namespace {

typedef float Quad __attribute__((vector_size(16), aligned(4), may_alias));

inline Quad fold(Floats x) {
  Quad sum = {x[0], x[1], x[2], x[3]};
  for (size_t i = 4; i < kLanes; i += 4) sum += Quad{x[i], x[i + 1], x[i + 2], x[i + 3]};
  return sum;
}

inline Quad pair_up(Quad a, Quad b) { return Quad{a[0], b[0], a[1], b[1]} + Quad{a[2], b[2], a[3], b[3]}; }

// The sum of each of four vectors.
inline Quad sums_of(Floats w, Floats x, Floats y, Floats z) {
  const Quad a = pair_up(fold(w), fold(x)), b = pair_up(fold(y), fold(z));
  return Quad{a[0], a[1], b[0], b[1]} + Quad{a[2], a[3], b[2], b[3]};
}

// kRows rows of a by four of b. A row's last vector overlaps the one before it, so `fresh` is 1 only in its new lanes.
template <size_t kRows>
inline void dot_tile(const float* a, const float* b, size_t dim, Floats fresh, float* out, size_t out_step) {
  Floats sums[kRows][4];
  const size_t last = dim - kLanes;
  for (size_t i = 0; i < kRows; ++i) {
    for (size_t j = 0; j < 4; ++j) sums[i][j] = fresh * load(a + i * dim + last) * load(b + j * dim + last);
  }
  for (size_t k = 0; k + kLanes < dim; k += kLanes) {
    for (size_t j = 0; j < 4; ++j) {
      for (size_t i = 0; i < kRows; ++i) sums[i][j] += load(a + i * dim + k) * load(b + j * dim + k);
    }
  }
  for (size_t i = 0; i < kRows; ++i) {
    *reinterpret_cast<Quad*>(out + i * out_step) = sums_of(sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
  }
}

void dots(const float* a, size_t m, const float* b, size_t n, size_t dim, float* out, size_t step) {
  if (n < 4 || dim < kLanes) {
    for (size_t at = 0; at < m * n; ++at) {
      const float *x = a + at / n * dim, *y = b + at % n * dim;
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (size_t k = 0; k < dim; ++k) sum += x[k] * y[k];
      out[at / n * step + at % n] = sum;
    }
    return;
  }
  Floats fresh = {};
  for (size_t lane = kLanes - 1 - (dim - 1) % kLanes; lane < kLanes; ++lane) fresh[lane] = 1;
  for (size_t next = 0; next < n; next += 4) {
    const size_t j = next + 4 <= n ? next : n - 4;  // the last tile overlaps
    if (j + 12 <= n) {
      for (size_t k = 0; k < 4 * dim; k += 16) __builtin_prefetch(b + (j + 8) * dim + k);
    }
    size_t i = 0;
    for (; i + 3 <= m; i += 3) dot_tile<3>(a + i * dim, b + j * dim, dim, fresh, out + i * step + j, step);
    if (m - i == 2) dot_tile<2>(a + i * dim, b + j * dim, dim, fresh, out + i * step + j, step);
    if (m - i == 1) dot_tile<1>(a + i * dim, b + j * dim, dim, fresh, out + i * step + j, step);
  }
}

// kRows rows of the result, kVectors * kLanes columns at a time from column k on. Returns the first column left over.
template <size_t kRows, size_t kVectors>
size_t combine_columns(Strided a, const float* b, size_t n, size_t dim, size_t k, float* out) {
  for (; k + kVectors * kLanes <= dim; k += kVectors * kLanes) {
    Floats sums[kRows][kVectors] = {};
    for (size_t j = 0; j < n; ++j) {
      for (size_t i = 0; i < kRows; ++i) {
        const float weight = a.values[i * a.row_step + j * a.column_step];
        for (size_t v = 0; v < kVectors; ++v) sums[i][v] += weight * load(b + j * dim + k + v * kLanes);
      }
    }
    for (size_t i = 0; i < kRows; ++i) {
      for (size_t v = 0; v < kVectors; ++v) store(out + i * dim + k + v * kLanes, sums[i][v]);
    }
  }
  return k;
}

template <size_t kRows>
void combine_rows(Strided a, size_t m, const float* b, size_t n, size_t dim, float* out) {
  constexpr size_t kVectors = kRows < 3 ? 4 : 12 / kRows;  // as many sums as 16 registers have room for
  for (; m >= kRows; m -= kRows) {
    size_t k = combine_columns<kRows, kVectors>(a, b, n, dim, 0, out);
    k = combine_columns<kRows, 1>(a, b, n, dim, k, out);
    if (k < dim) combine_columns<kRows, 1>(a, b, n, dim, dim - kLanes, out);  // overlaps
    a.values += kRows * a.row_step;
    out += kRows * dim;
  }
  if constexpr (kRows > 1) combine_rows<kRows - 1>(a, m, b, n, dim, out);
}

void combine(Strided a, size_t m, const float* b, size_t n, size_t dim, float* out) {
  if (dim >= kLanes) return combine_rows<6>(a, m, b, n, dim, out);
  for (size_t at = 0; at < m * dim; ++at) {
    out[at] = 0;
    for (size_t j = 0; j < n; ++j) out[at] += a.values[at / dim * a.row_step + j * a.column_step] * b[j * dim + at % dim];
  }
}

}  // namespace

const ThinProducts thin_products = {dots, combine};

}  // namespace morphlm::MORPHLM_ISA
