#include "core/training/losses/output_words.h"

namespace morphlm {

void OutputWeights::step(const std::vector<int32_t>& words, const float* vector_gradients, const float* bias_gradients) {
  sums_.update(words, vector_gradients);
  const RowKernels& kernels = row_kernels();
  size_t first = 0;  // of a run of consecutive words, whose biases take their step together
  for (size_t end = 1; end <= words.size(); ++end) {
    if (end < words.size() && words[end] == words[end - 1] + 1) continue;
    const int32_t word = words[first];
    kernels.step_each(bias_gradients + first, end - first, net_.rate_of(b_), b_.squares + word, b_.values + word);
    first = end;
  }
}

void BatchWords::compose() {
  const size_t count = words_.values().size();
  make_room(vectors_, count * dim_);
  weights_.compose(words_.values(), vectors_.data());
  vector_gradients_.assign(count * dim_, 0);
  bias_gradients_.assign(count, 0);
}

}  // namespace morphlm
