// The arithmetic of scoring. Dot products are taken in integers, 8-bit rows by a 16-bit vector, so they are the
// same on every instruction set and read a quarter of the memory that floats would.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/kernels/isa.h"

namespace morphlm {

constexpr size_t kWidthStep = 32;   // rows are padded with zeros to a multiple of this
constexpr size_t kNarrowWidth = 32;  // the numbers of q̃ that a rare word has, in a model with a tree
constexpr size_t kMaxWidth = 1024;  // past this a dot product could overflow 32 bits
constexpr size_t kPanel = 16;        // rows that are multiplied at once
constexpr size_t kRowsAhead = 64;    // `affine` prefetches rows this far ahead, and leaves the first to its caller
constexpr size_t kMostOperands = 36;

// Row i stands for scales[i] * values[i * width ...].
struct Matrix {
  const int8_t* values;
  const float* scales;
  size_t width;
};

// A vector that stands for scale * values[...].
struct Quantised {
  const int16_t* values;
  float scale;
};

// Up to kMostOperands vectors that are multiplied together.
struct Vectors {
  const Quantised* xs;
  size_t many, width;
};

// x → `count` rows of a matrix from `first` on, each times x and plus its bias.
struct Affine {
  const Matrix* matrix;
  const float* biases;
  size_t first, count;
  const void* panels = nullptr;  // those rows again, from Kernels::turn; see core/kernels/panels.h
};

struct Kernels {
  // sum += x
  void (*add)(const float* x, size_t width, float* sum);
  // sum += Σ_i weights[i] * row rows[i]
  void (*add_rows)(const Matrix& matrix, const uint32_t* rows, const float* weights, size_t count, float* sum);
  // Lists the places and values of what is above 0 in x + biases, and returns how many there are. Both lists
  // need room for `width`.
  size_t (*rectify)(const float* x, const float* biases, size_t width, uint32_t* places, float* values);
  // Rounds x into `values`.
  Quantised (*quantise)(const float* x, size_t width, int16_t* values);
  float (*dot)(const Matrix& matrix, size_t row, Quantised x);
  // Lays the first `count` rows out as `affine` likes them: kPanel at a time, in `panel_bytes` for each number.
  size_t panel_bytes;
  void (*turn)(const Matrix& matrix, size_t count, void* panels);
  // A row of map.count results for each of up to kMostOperands vectors. The more, the quicker each.
  void (*affine)(const Affine& map, const Quantised* xs, size_t many, float* out);
  float (*log_sum_exp)(const float* x, size_t count);
  // sum += e^(x + shift), where no exponent is above 0.
  void (*add_exponentials)(const float* x, size_t count, float shift, float* sum);
};

MORPHLM_DECLARE_KERNELS_WITH(Kernels, kernels, has_byte_dot() ? vnni::kernels : avx512::kernels, portable::kernels)

}  // namespace morphlm
