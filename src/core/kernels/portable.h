// What kernels.cc needs of an instruction set, in plain C++ that compilers vectorise. The other files here give the same.
#pragma once

#include "core/kernels/kernels.h"
#include "core/kernels/simd.h"

namespace morphlm::MORPHLM_ISA {
namespace {

inline Floats widen(const int8_t* values) {
  Floats lanes;
  for (size_t i = 0; i < kLanes; ++i) lanes[i] = values[i];
  return lanes;
}

inline Floats load_first(const float* at, size_t count, float filler) { return load_tail(at, count, filler); }
inline float lane_sum(Floats x) { return sum_of(x); }
inline float lane_peak(Floats x) { return peak_of(x); }

// e^x for x <= 80.
inline Floats exponential(Floats x) { return exp_of(x); }

// Lists the lanes that are above 0, numbered from `first`. May write kLanes entries, and returns how many count.
inline size_t list_positive(Floats x, uint32_t first, uint32_t* places, float* values) {
  size_t count = 0;
  for (uint32_t i = 0; i < kLanes; ++i) {
    places[count] = first + i;
    values[count] = x[i];
    count += x[i] > 0;
  }
  return count;
}

inline int32_t integer_dot(const int8_t* row, const int16_t* x, size_t width) {
  int32_t sum = 0;
  for (size_t k = 0; k < (width & ~(kWidthStep - 1)); ++k) sum += int16_t{row[k]} * x[k];
  return sum;
}

// The products of kPanel rows, as the file has them, with x.
inline void multiply_rows(const int8_t* rows, const int16_t* x, size_t width, Ints* dots) {
  for (size_t i = 0; i < kPanel; ++i) dots[i / kLanes][i % kLanes] = integer_dot(rows + i * width, x, width);
}

// A panel is kPanel rows, laid out for `multiply`. Here they are only widened.
using Weight = int16_t;
using Operands = Vectors;  // made ready for `multiply`; here they need nothing
constexpr size_t kGroup = 2, kFewestToTurn = 3;

inline void turn(const int8_t* rows, size_t width, Weight* __restrict panel) {
  for (size_t k = 0; k < kPanel * width; ++k) panel[k] = rows[k];
}

// The products of a panel's rows with kCount of the vectors, from `first` on.
template <size_t kCount>
inline void multiply(const Operands& operands, const Weight* panel, size_t first, Ints (*dots)[kPanel / kLanes]) {
  const size_t width = operands.width;
  for (size_t g = 0; g < kCount; ++g) {
    const int16_t* const x = operands.xs[first + g].values;
    for (size_t row = 0; row < kPanel; row += 4) {
      const Weight* const rows = panel + row * width;
      int32_t a = 0, b = 0, c = 0, d = 0;
      for (size_t k = 0; k < (width & ~(kWidthStep - 1)); ++k) {
        a += rows[k] * x[k];
        b += rows[width + k] * x[k];
        c += rows[2 * width + k] * x[k];
        d += rows[3 * width + k] * x[k];
      }
      const int32_t four[] = {a, b, c, d};
      for (size_t i = 0; i < 4; ++i) dots[g][(row + i) / kLanes][(row + i) % kLanes] = four[i];
    }
  }
}

}  // namespace
}  // namespace morphlm::MORPHLM_ISA
