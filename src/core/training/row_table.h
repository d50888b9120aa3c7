// A table of which a batch touches a few rows, each under AdaGrad, in floats or in 16 bits.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/training/network.h"
#include "core/training/row_kernels.h"

namespace morphlm {

class RowTable {
 public:
  explicit RowTable(const Parameter& parameter) : RowTable(parameter, parameter.columns) {}

  // Reads and moves only the first `width` numbers of each row.
  RowTable(const Parameter& parameter, size_t width) : width(width), p_(parameter) {}

  const Parameter& parameter() const { return p_; }

  void prefetch(size_t row) const {
    const size_t first = row * p_.columns, size = width * (p_.int16s ? sizeof(int16_t) : sizeof(float));
    const char* start = p_.int16s ? reinterpret_cast<char*>(p_.int16s + first) : reinterpret_cast<char*>(p_.values + first);
    for (size_t k = 0; k < size; k += 64) __builtin_prefetch(start + k);
    __builtin_prefetch(start + size - 1);  // a row need not start a cache line
  }

  // out = Σ_i weights[i] * row rows[i]
  void sum(const int32_t* rows, const float* weights, size_t count, float* out) const {
    if (p_.int16s) return kernels_.sum_int16_rows(p_.int16s, p_.columns, rows, weights, count, width, out);
    kernels_.sum_rows(p_.values, p_.columns, rows, weights, count, width, out);
  }

  void read(int32_t row, float* out) const {
    const float one = 1;
    sum(&row, &one, 1, out);
  }

  // Over the whole row.
  float mean_square(const float* gradient) const { return kernels_.dot(gradient, gradient, width) / p_.columns; }

  void step(size_t row, const float* gradient, float rate) const { step(row, gradient, 1, mean_square(gradient), rate); }

  // The same for the gradient `weight * x`, where the mean square of x is known.
  void step(size_t row, const float* x, float weight, float mean_square, float rate) const {
    const float total = p_.squares[row] + weight * weight * mean_square;
    p_.squares[row] = total;
    const float size = -rate * weight / std::sqrt(total);
    if (p_.int16s) return kernels_.add_to_int16(x, size, width, p_.int16s + row * p_.columns);
    kernels_.add(x, size, width, p_.values + row * p_.columns);
  }

  const size_t width;

 private:
  const Parameter p_;
  const RowKernels& kernels_ = row_kernels();
};

}  // namespace morphlm
