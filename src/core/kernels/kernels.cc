// Compiled once per instruction set, into the namespace MORPHLM_ISA.
#include "core/kernels.h"

#if defined(__AVX512VNNI__)
#include "core/kernels/avx512.h"
#elif defined(__AVX2__)
#include "core/kernels/avx2.h"
#else
#include "core/kernels/portable.h"
#endif

namespace morphlm::MORPHLM_ISA {
namespace {

constexpr size_t kVectors = kPanel / kLanes;  // of a panel's products

void add_floats(const float* x, size_t width, float* sum) {
  for (size_t k = 0; k < width; k += kLanes) store(sum + k, load(sum + k) + load(x + k));
}

// kColumns at a time in registers, from column k on. Returns the first column left over.
template <size_t kColumns>
size_t add_columns(const Matrix& matrix, const uint32_t* rows, const float* weights, size_t count, size_t k, float* sum) {
  constexpr size_t kSums = kColumns / kLanes;
  for (; k + kColumns <= matrix.width; k += kColumns) {
    Floats sums[kSums];
    for (size_t v = 0; v < kSums; ++v) sums[v] = load(sum + k + v * kLanes);
    for (size_t i = 0; i < count; ++i) {
      const int8_t* values = matrix.values + rows[i] * matrix.width + k;
      const float scale = weights[i] * matrix.scales[rows[i]];
      for (size_t v = 0; v < kSums; ++v) sums[v] += scale * widen(values + v * kLanes);
    }
    for (size_t v = 0; v < kSums; ++v) store(sum + k + v * kLanes, sums[v]);
  }
  return k;
}

void add_rows(const Matrix& matrix, const uint32_t* rows, const float* weights, size_t count, float* sum) {
  const size_t done = kLanes >= 8 ? add_columns<3 * kWidthStep>(matrix, rows, weights, count, 0, sum) : 0;
  add_columns<kWidthStep>(matrix, rows, weights, count, done, sum);
}

size_t rectify(const float* x, const float* biases, size_t width, uint32_t* places, float* values) {
  size_t count = 0;
  for (size_t k = 0; k < width; k += kLanes) count += list_positive(load(x + k) + load(biases + k), k, places + count, values + count);
  return count;
}

float quantise(const float* x, size_t width, int16_t* __restrict values) {
  constexpr float kLargest = 16383;
  Floats peaks = broadcast(1e-20f);
  for (size_t k = 0; k < width; k += kLanes) peaks = larger(larger(load(x + k), -load(x + k)), peaks);
  const float peak = lane_peak(peaks), inverse = kLargest / peak;
  // The offset makes the value positive, so that truncation rounds it.
  for (size_t k = 0; k < (width & ~(kWidthStep - 1)); ++k) values[k] = int32_t(x[k] * inverse + 16384.5f) - 16384;
  return peak / kLargest;
}

float dot(const Matrix& matrix, size_t row, Quantised x) {
  return integer_dot(matrix.values + row * matrix.width, x.values, matrix.width) * x.scale * matrix.scales[row];
}

inline void finish(const Ints* dots, float scale, const float* scales, const float* biases, float* out) {
  for (size_t v = 0; v < kVectors; ++v) {
    store(out + v * kLanes, __builtin_convertvector(dots[v], Floats) * scale * load(scales + v * kLanes) + load(biases + v * kLanes));
  }
}

// kCount vectors at a time, and then the rest in a smaller group.
template <size_t kCount>
void panel_affine(const Weight* panel, const float* scales, const float* biases, const Operands& operands,
                  const Quantised* xs, size_t first, size_t many, float* out, size_t out_step) {
  for (; first + kCount <= many; first += kCount) {
    Ints dots[kCount][kVectors];
    operands.multiply<kCount>(panel, first, dots);
#pragma GCC unroll 16
    for (size_t g = 0; g < kCount; ++g) finish(dots[g], xs[first + g].scale, scales, biases, out + (first + g) * out_step);
  }
  if constexpr (kCount > 1) {
    if (first < many) panel_affine<kCount - 1>(panel, scales, biases, operands, xs, first, many, out, out_step);
  }
}

// The last panel overlaps the one before.
inline size_t panel_start(size_t next, size_t count) { return next + kPanel <= count ? next : count - kPanel; }

void turn_all(const Matrix& matrix, size_t count, void* panels) {
  for (size_t next = 0; next < count; next += kPanel) {
    turn(matrix.values + panel_start(next, count) * matrix.width, matrix.width, static_cast<Weight*>(panels) + next * matrix.width);
  }
}

void affine(const Affine& map, const Quantised* xs, size_t many, float* out) {
  const auto& [matrix, biases, first, count, panels] = map;
  const size_t width = matrix->width;
  if (count < kPanel) {
    for (size_t g = 0; g < many; ++g) {
      for (size_t i = 0; i < count; ++i) *out++ = dot(*matrix, first + i, xs[g]) + biases[first + i];
    }
    return;
  }
  const bool turned = panels || many >= kFewestToTurn;
  const Operands operands(xs, turned ? many : 0, width);
  for (size_t next = 0; next < count; next += kPanel) {
    const size_t at = panel_start(next, count), row = first + at;
    const int8_t* const rows = matrix->values + row * width;
    if (!panels && (many > 2 || next + 4 * kPanel < count)) {  // a large batch goes on to the next class
      for (size_t k = 0; k < kPanel * width; k += 64) __builtin_prefetch(rows + 4 * kPanel * width + k, 0, 2);
    }
    if (turned) {
      alignas(64) Weight own[kPanel * kMaxWidth];
      if (!panels) turn(rows, width, own);
      const Weight* const panel = panels ? static_cast<const Weight*>(panels) + next * width : own;
      panel_affine<kGroup>(panel, matrix->scales + row, biases + row, operands, xs, 0, many, out + at, count);
      continue;
    }
    for (size_t g = 0; g < many; ++g) {
      Ints dots[kVectors];
      operands.multiply_rows(rows, g, dots);
      finish(dots, xs[g].scale, matrix->scales + row, biases + row, out + g * count + at);
    }
  }
}

float log_sum_exp(const float* x, size_t count) {
  const size_t whole = count / kLanes * kLanes;
  const Floats tail = load_first(x + whole, count - whole, kLowest);
  Floats peaks = tail;
  for (size_t i = 0; i < whole; i += kLanes) peaks = larger(peaks, load(x + i));
  const float peak = lane_peak(peaks);
  Floats sums = exponential(tail - peak);
  for (size_t i = 0; i < whole; i += kLanes) sums += exponential(load(x + i) - peak);
  return peak + __builtin_logf(lane_sum(sums));
}

}  // namespace

const Kernels kernels = {add_floats, add_rows, rectify, quantise, dot, sizeof(Weight), turn_all, affine, log_sum_exp};

}  // namespace morphlm::MORPHLM_ISA
