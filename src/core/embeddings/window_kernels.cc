// Compiled once per instruction set, into the namespace MORPHLM_ISA.
#include "core/embeddings/window_kernels.h"

#include "core/kernels/simd.h"

namespace morphlm::MORPHLM_ISA {
namespace {

// Adds halves, since `sum_of` is one long chain of additions and a step needs dozens.
inline float folded(Floats x) {
  typedef float Four __attribute__((vector_size(16), may_alias, aligned(4)));
  const Four* parts = reinterpret_cast<const Four*>(&x);
  Four sum = parts[0];
  for (size_t i = 1; i < kLanes / 4; ++i) sum += parts[i];
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

inline Floats sigmoid(Floats x) {
  const Floats small = exp_of(-larger(x, -x));
  return (x > 0 ? broadcast(1) : small) / (1 + small);
}

void step(const Window& window, size_t width) {
  const size_t size = window.size;
  float errors[2 * kMaxReach * kContexts + kLanes];  // [word][context]: first the logit, then σ(logit) − label
  for (size_t i = 0; i < size; ++i) {
    Floats sums[kContexts] = {};
    for (size_t k = 0; k < width; k += kLanes) {
      const Floats w = load(window.words[i].values + k);
      for (size_t j = 0; j < kContexts; ++j) sums[j] += w * load(window.contexts[j].values + k);
    }
    for (size_t j = 0; j < kContexts; ++j) errors[i * kContexts + j] = folded(sums[j]);
  }
  store(errors + size * kContexts, Floats{});
  for (size_t at = 0; at < size * kContexts; at += kLanes) store(errors + at, sigmoid(load(errors + at)));
  for (size_t i = 0; i < size; ++i) errors[i * kContexts] -= 1;

  for (size_t k = 0; k < width; k += kLanes) {
    Floats c[kContexts], context_gradients[kContexts] = {};
    for (size_t j = 0; j < kContexts; ++j) c[j] = load(window.contexts[j].values + k);
    for (size_t i = 0; i < size; ++i) {
      const Floats w = load(window.words[i].values + k);
      Floats gradient = {};
      for (size_t j = 0; j < kContexts; ++j) {
        gradient += errors[i * kContexts + j] * c[j];
        context_gradients[j] += errors[i * kContexts + j] * w;
      }
      store(window.words[i].values + k, w - window.words[i].rate * gradient);
    }
    for (size_t j = 0; j < kContexts; ++j) {
      float* at = window.contexts[j].values + k;
      __builtin_prefetch(window.next_contexts[j] + k);
      store(at, load(at) - window.contexts[j].rate * context_gradients[j]);
    }
  }
}

void normalise(float* row, size_t width) {
  Floats squares = {};
  for (size_t k = 0; k < width; k += kLanes) squares += load(row + k) * load(row + k);
  const float scale = 1 / __builtin_sqrtf(folded(squares) + 1e-20f);
  for (size_t k = 0; k < width; k += kLanes) store(row + k, load(row + k) * scale);
}

}  // namespace

const WindowKernels window_kernels = {step, normalise};

}  // namespace morphlm::MORPHLM_ISA
