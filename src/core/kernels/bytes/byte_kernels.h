// The arithmetic of a model with a tree. Weights of eight bits meet activations of seven, so that two products fit 16
// bits, and one instruction takes 16 to 64 of them. Sums are integers, and each scale is one rounded multiplication,
// so the logits are the same on every processor.
#pragma once

#include "core/kernels/kernels.h"

namespace morphlm {

constexpr float kSumUnit = 1.0f / 256;  // z is held in 16 bits, as a multiple of this
constexpr uint8_t kSignedZero = 64;     // the byte that stands for 0 where activations can be negative

// Activations from 0 to 127, which stand for scale * (values[...] - zero). The matrix that they meet knows the zero.
struct Bytes {
  const uint8_t* values;
  float scale;
};

// A row that adds values[...] * multiplier / 128, rounded, to a sum of 16 bits.
struct ScaledRow {
  const int8_t* values;
  int16_t multiplier;
};

// kPanel rows of a matrix. Their numbers follow this: columns 0 to 3 of each row, then columns 4 to 7, and so on.
struct alignas(64) Panel {
  int32_t offsets[kPanel];  // -zero times the sum of the row
  float scales[kPanel], biases[kPanel];
};

// Consecutive panels.
struct PanelRange {
  const Panel* first;
  uint32_t count, width;
};

// One row of a softmax over the logits of x.
struct Choice {
  const Panel* panels;
  Bytes x;
  uint32_t chosen;
  double* product;
};
constexpr size_t kChoicesAhead = 4;

// Lengths are multiples of kWidthStep. Sums of 16 bits saturate.
struct ByteKernels {
  // sum = start + the rows, in their order. `start` may be `sum`.
  void (*sum_rows)(const int16_t* start, const ScaledRow* rows, size_t count, size_t length, int16_t* sum);
  // sum += each row times x, rounded. The biases are not read.
  void (*add_products)(PanelRange panels, Bytes x, int16_t* sum);
  // The same for an x whose zero is 0. It passes over each four activations that are all 0, as most after relu are.
  void (*add_sparse_products)(PanelRange panels, Bytes x, int16_t* sum);
  // These round x into `values`, and return the scale. The first has kSignedZero, and the second is relu, with 0.
  float (*round_signed)(const int16_t* x, size_t length, uint8_t* values);
  float (*round_positive)(const int16_t* x, size_t length, uint8_t* values);
  // Σ row[k] * values[k]
  int32_t (*dot)(const int8_t* row, const uint8_t* values, size_t length);
  // Each row times x, plus its bias.
  void (*logits)(PanelRange panels, Bytes x, float* out);
  // For softmaxes of one or two `panels`. Multiplies each choice's product by 1 / softmax(logits)[chosen], or by about
  // e^80 if that is more. Reads kChoicesAhead past the last choice, only to prefetch.
  void (*divide_by_chances)(const Choice* choices, size_t count, size_t panels, size_t width);
};

#if defined(__aarch64__) && defined(__linux__)
MORPHLM_DECLARE_KERNELS_WITH(ByteKernels, byte_kernels, , has_byte_dot() ? sdot::byte_kernels : portable::byte_kernels)
#else
MORPHLM_DECLARE_KERNELS_WITH(ByteKernels, byte_kernels, has_byte_dot() ? vnni::byte_kernels : avx512::byte_kernels, portable::byte_kernels)
#endif

}  // namespace morphlm
