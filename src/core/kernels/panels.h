// A small matrix that nearly every query multiplies, with a copy in the layout that the kernels are quickest on.
#pragma once

#include <vector>

#include "core/kernels/kernels.h"

namespace morphlm {

class Panels {
 public:
  // Borrows the matrix's rows and the biases. Without biases, they are 0.
  Panels(const Matrix& matrix, const float* biases, size_t count)
      : matrix_(matrix),
        zeros_(biases ? 0 : count),
        lines_(count < kPanel ? 0 : (count + kPanel) * matrix.width * kernels().panel_bytes / sizeof(Line)),
        map{&matrix_, biases ? biases : zeros_.data(), 0, count, lines_.data()} {
    if (!lines_.empty()) kernels().turn(matrix, count, lines_.data());
  }
  Panels(const Panels&) = delete;

 private:
  struct alignas(64) Line {
    char bytes[64];
  };

  const Matrix matrix_;
  const std::vector<float> zeros_;
  std::vector<Line> lines_;

 public:
  const Affine map;
};

}  // namespace morphlm
