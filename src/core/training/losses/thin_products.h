// Matrix products with one short side, as when a class's words meet the few tokens that a batch has of it. BLAS would
// first copy both matrices into its own layout, which here takes longer than the product.
#pragma once

#include <stddef.h>

#include "core/kernels/isa.h"

namespace morphlm {

// Element (i, j) is values[i * row_step + j * column_step].
struct Strided {
  const float* values;
  size_t row_step, column_step;
};

// In both, `b` has n rows of `dim` numbers.
struct ThinProducts {
  // out = a bᵀ, where a is m by dim and the rows of `out` are `step` apart
  void (*dots)(const float* a, size_t m, const float* b, size_t n, size_t dim, float* out, size_t step);
  // out = a b, where a is m by n
  void (*combine)(Strided a, size_t m, const float* b, size_t n, size_t dim, float* out);
};

MORPHLM_DECLARE_KERNELS(ThinProducts, thin_products)

}  // namespace morphlm
