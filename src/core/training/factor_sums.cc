#include "core/training/factor_sums.h"

#include <numeric>

namespace morphlm {

void compose(const Composition& composition, const RowTable& factors, const int32_t* words, size_t count, float* vectors) {
  const auto& [starts, rows, weights] = composition;
  for (size_t i = 0; i < count; ++i) {
    if (i + 6 < count) __builtin_prefetch(starts + words[i + 6]);
    if (i + 4 < count) {
      __builtin_prefetch(rows + starts[words[i + 4]]);
      __builtin_prefetch(weights + starts[words[i + 4]]);
    }
    if (i + 2 < count) {
      for (int32_t at = starts[words[i + 2]]; at < starts[words[i + 2] + 1]; ++at) factors.prefetch(rows[at]);
    }
    const int32_t first = starts[words[i]];
    factors.sum(rows + first, weights + first, starts[words[i] + 1] - first, vectors + i * factors.width);
  }
}

// A counting sort.
void FactorSums::transpose(const std::vector<int32_t>& words) {
  const auto& [starts, rows, weights] = composition_;
  touched_.clear();
  numbers_.clear();
  for (const int32_t word : words) {
    for (int32_t at = starts[word]; at < starts[word + 1]; ++at) numbers_.push_back(touched_.add(rows[at]));
  }
  ends_.assign(touched_.values().size() + 1, 0);
  for (const int32_t number : numbers_) ++ends_[number + 1];
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  users_.resize(numbers_.size());
  weights_.resize(numbers_.size());
  size_t use = 0;
  for (size_t i = 0; i < words.size(); ++i) {
    for (int32_t at = starts[words[i]]; at < starts[words[i] + 1]; ++at) {
      const int32_t f = numbers_[use], place = ends_[f];
      users_[place] = i;
      weights_[place] = weights[at];
      ends_[f] = place + 1;
      ++use;
    }
  }
}

void FactorSums::update(const std::vector<int32_t>& words, const float* gradients) {
  constexpr size_t kLookAhead = 6;
  transpose(words);
  const std::vector<int32_t>& factors = touched_.values();
  const size_t dim = factors_.width;
  const float rate = network_.rate_of(factors_.parameter());
  mean_squares_.resize(words.size());
  for (size_t i = 0; i < words.size(); ++i) mean_squares_[i] = factors_.mean_square(gradients + i * dim);
  size_t first = 0;
  for (size_t f = 0; f < factors.size(); ++f) {
    if (f + kLookAhead < factors.size()) {
      factors_.prefetch(factors[f + kLookAhead]);
      __builtin_prefetch(factors_.parameter().squares + factors[f + kLookAhead]);
    }
    if (ends_[f] - first == 1) {  // as for most factors, whose step then takes one pass and not three
      factors_.step(factors[f], gradients + users_[first] * dim, weights_[first], mean_squares_[users_[first]], rate);
    } else {
      kernels_.sum_rows(gradients, dim, &users_[first], &weights_[first], ends_[f] - first, dim, gradient_.data());
      factors_.step(factors[f], gradient_.data(), rate);
    }
    first = ends_[f];
  }
}

}  // namespace morphlm
