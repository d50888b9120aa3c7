// Compiled once per instruction set, into the namespace MORPHLM_ISA.
#include "core/kernels/kernels.h"

#if defined(__AVX512VNNI__)
#include "core/kernels/vnni.h"
#elif defined(__AVX512BW__)
#include "core/kernels/avx512bw.h"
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
  size_t done = 0;
  if (kLanes >= 8) done = add_columns<3 * kWidthStep>(matrix, rows, weights, count, 0, sum);
  add_columns<kWidthStep>(matrix, rows, weights, count, done, sum);
}

size_t rectify(const float* x, const float* biases, size_t width, uint32_t* places, float* values) {
  size_t count = 0;
  for (size_t k = 0; k < width; k += kLanes) count += list_positive(load(x + k) + load(biases + k), k, places + count, values + count);
  return count;
}

Quantised quantise(const float* x, size_t width, int16_t* __restrict values) {
  constexpr float kLargest = 16383;
  Floats peaks = broadcast(1e-20f);
  for (size_t k = 0; k < width; k += kLanes) peaks = larger(larger(load(x + k), -load(x + k)), peaks);
  const float peak = lane_peak(peaks), inverse = kLargest / peak;
  // The offset makes the value positive, so that truncation rounds it.
  for (size_t k = 0; k < (width & ~(kWidthStep - 1)); ++k) values[k] = int32_t(x[k] * inverse + 16384.5f) - 16384;
  return {values, peak / kLargest};
}

// Inlined, so that `affine` fuses it with the bias just as it does in `finish`. A call would round once more.
[[gnu::always_inline]] inline float dot(const Matrix& matrix, size_t row, Quantised x) {
  return integer_dot(matrix.values + row * matrix.width, x.values, matrix.width) * x.scale * matrix.scales[row];
}

inline void finish(const Ints* dots, float scale, const float* scales, const float* biases, float* out) {
  for (size_t v = 0; v < kVectors; ++v) {
    store(out + v * kLanes, __builtin_convertvector(dots[v], Floats) * scale * load(scales + v * kLanes) + load(biases + v * kLanes));
  }
}

// The last panel overlaps the one before.
inline size_t panel_start(size_t next, size_t count) { return next + kPanel <= count ? next : count - kPanel; }

void turn_all(const Matrix& matrix, size_t count, void* panels) {
  for (size_t next = 0; next < count; next += kPanel) {
    turn(matrix.values + panel_start(next, count) * matrix.width, matrix.width, static_cast<Weight*>(panels) + next * matrix.width);
  }
}

// Panels from row `begin` up to row `end` of the map, times kCount vectors at a time and then the rest in a smaller group.
template <size_t kCount>
[[gnu::noinline]] void sweep(const Affine& map, const Weight* panels, size_t begin, size_t end, const Operands& operands,
                             const Quantised* xs, size_t first, size_t many, float* out) {
  const size_t count = map.count, step = kPanel * map.matrix->width;
  const float *const scales = map.matrix->scales + map.first, *const biases = map.biases + map.first;
  const size_t whole = first + (many - first) / kCount * kCount;
  const Weight* panel = panels;
  for (size_t next = begin; next < end && first < whole; next += kPanel) {
    const size_t at = panel_start(next, count);
    for (size_t group = first; group < whole; group += kCount) {
      Ints dots[kCount][kVectors];
      multiply<kCount>(operands, panel, group, dots);
#pragma GCC unroll 16
      for (size_t g = 0; g < kCount; ++g) finish(dots[g], xs[group + g].scale, scales + at, biases + at, out + (group + g) * count + at);
    }
    panel += step;
  }
  if constexpr (kCount > 1) {
    if (whole < many) sweep<kCount - 1>(map, panels, begin, end, operands, xs, whole, many, out);
  }
}

// The panel that is kRowsAhead after row `next` of the map, into the second-level cache. Past the map's end, that is only
// of use to a large batch, which goes on to the next softmax.
inline void prefetch_ahead(const Affine& map, size_t next, size_t many) {
  if (many <= 2 && next + kRowsAhead >= map.count) return;
  const size_t width = map.matrix->width, row = map.first + panel_start(next, map.count) + kRowsAhead;
  for (size_t k = 0; k < kPanel * width; k += 64) __builtin_prefetch(map.matrix->values + row * width + k, 0, 2);
  __builtin_prefetch(map.matrix->scales + row);
  __builtin_prefetch(map.biases + row);
}

// For enough vectors to pay for turning each panel.
void affine_by_turning(const Affine& map, const Quantised* xs, size_t many, float* out) {
  const size_t width = map.matrix->width;
  const Operands operands{xs, many, width};
  for (size_t next = 0; next < map.count; next += kPanel) {
    prefetch_ahead(map, next, many);
    alignas(64) Weight panel[kPanel * kMaxWidth];
    turn(map.matrix->values + (map.first + panel_start(next, map.count)) * width, width, panel);
    sweep<kGroup>(map, panel, next, next + 1, operands, xs, 0, many, out);
  }
}

void affine_by_rows(const Affine map, const Quantised* xs, size_t many, float* out) {
  const Matrix matrix = *map.matrix;
  for (size_t next = 0; next < map.count; next += kPanel) {
    prefetch_ahead(map, next, many);
    const size_t at = panel_start(next, map.count), row = map.first + at;
    for (size_t g = 0; g < many; ++g) {
      Ints dots[kVectors];
      multiply_rows(matrix.values + row * matrix.width, xs[g].values, matrix.width, dots);
      finish(dots, xs[g].scale, matrix.scales + row, map.biases + row, out + g * map.count + at);
    }
  }
}

void affine(const Affine& map, const Quantised* xs, size_t many, float* out) {
  const auto [matrix, biases, first, count, panels] = map;
  if (count < kPanel) {
    for (size_t g = 0; g < many; ++g) {
      for (size_t i = 0; i < count; ++i) out[g * count + i] = dot(*matrix, first + i, xs[g]) + biases[first + i];
    }
  } else if (panels) {
    const Operands operands{xs, many, matrix->width};
    sweep<kGroup>(map, static_cast<const Weight*>(panels), 0, count, operands, xs, 0, many, out);
  } else if (many >= kFewestToTurn) {
    affine_by_turning(map, xs, many, out);
  } else {
    affine_by_rows(map, xs, many, out);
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

void add_exponentials(const float* x, size_t count, float shift, float* sum) {
  const size_t whole = count / kLanes * kLanes;
  for (size_t i = 0; i < whole; i += kLanes) store(sum + i, load(sum + i) + exponential(load(x + i) + shift));
  const Floats tail = exponential(load_first(x + whole, count - whole, kLowest) + shift);
  for (size_t i = whole; i < count; ++i) sum[i] += tail[i - whole];
}

}  // namespace

const Kernels kernels = {add_floats,     add_rows, rectify, quantise,    dot,
                         sizeof(Weight), turn_all, affine,  log_sum_exp, add_exponentials};

}  // namespace morphlm::MORPHLM_ISA
