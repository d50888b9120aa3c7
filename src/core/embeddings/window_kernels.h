// The arithmetic of skip-gram with negative sampling. The words of a window share their negatives, which turns the
// step into three small matrix products.
#pragma once

#include <stddef.h>

#include "core/kernels/isa.h"

namespace morphlm {

constexpr size_t kNegatives = 5;
constexpr size_t kContexts = 1 + kNegatives;
constexpr size_t kMaxReach = 32;  // words on each side of the centre
constexpr size_t kRowStep = 16;   // the width of a row is a multiple of this

struct Row {
  float* values;
  float rate;
};

struct Window {
  Row words[2 * kMaxReach];
  size_t size;
  Row contexts[kContexts];  // the centre, then the negatives
  const float* next_contexts[kContexts];  // fetched from memory while this window is worked on
};

struct WindowKernels {
  // One gradient step up Σ_i [ln σ(w_i·c_0) + Σ_j>0 ln σ(−w_i·c_j)], each row at its own rate.
  void (*step)(const Window& window, size_t width);
  // Puts a row back on the unit sphere.
  void (*normalise)(float* row, size_t width);
};

MORPHLM_DECLARE_KERNELS(WindowKernels, window_kernels)

}  // namespace morphlm
