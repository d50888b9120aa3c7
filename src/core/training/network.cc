#include "core/training/network.h"

#include "core/training/row_table.h"

namespace morphlm {

void TrainableNetwork::step(const Parameter& parameter, const float* gradient) const {
  const RowKernels& kernels = row_kernels();
  const auto& [values, int16s, squares, momentum, rows, columns, full_rate] = parameter;
  const float rate = rate_of(parameter);
  if (momentum) return kernels.step_adam(gradient, rows * columns, rate, squares, momentum, values);
  if (columns == 1) return kernels.step_each(gradient, rows, rate, squares, values);
  const RowTable table(parameter);
  for (size_t row = 0; row < rows; ++row) table.step(row, gradient + row * columns, rate);
}

void TrainableNetwork::multiply(const float* a, char transpose_a, const float* b, char transpose_b, int m, int n, int k, float beta,
                       float* c) const {
  int a_stride = transpose_a == 'T' ? m : k, b_stride = transpose_b == 'T' ? k : n;
  float one = 1;
  sgemm(&transpose_b, &transpose_a, &n, &m, &k, &one, const_cast<float*>(b), &b_stride, const_cast<float*>(a), &a_stride,
        &beta, c, &n);
}

}  // namespace morphlm
