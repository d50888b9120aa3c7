#include "core/training/factor_sums.h"

#include <cmath>
#include <numeric>

namespace morphlm {

FactorSums::FactorSums(const Network& network, const Composition& composition)
    : network_(network),
      composition_(composition),
      factors_(network.weights.at("factors")),
      kernels_(row_kernels()),
      touched_(factors_.rows),
      gradient_(network.dim) {}

void FactorSums::prefetch(int32_t factor) const {
  const float* row = factors_.values + factor * network_.dim;
  for (size_t k = 0; k < network_.dim; k += 16) __builtin_prefetch(row + k);
  __builtin_prefetch(row + network_.dim - 1);  // a row need not start a cache line
}

void FactorSums::compose(const std::vector<int32_t>& words, float* vectors) const {
  const auto& [starts, rows, weights] = composition_;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i + 4 < words.size()) __builtin_prefetch(starts + words[i + 4]);
    if (i + 2 < words.size()) {
      __builtin_prefetch(rows + starts[words[i + 2]]);
      __builtin_prefetch(weights + starts[words[i + 2]]);
    }
    if (i + 1 < words.size()) {
      for (int32_t at = starts[words[i + 1]]; at < starts[words[i + 1] + 1]; ++at) prefetch(rows[at]);
    }
    const int32_t first = starts[words[i]];
    kernels_.sum_rows(factors_.values, rows + first, weights + first, starts[words[i] + 1] - first,
                      network_.dim, vectors + i * network_.dim);
  }
}

void FactorSums::update(const std::vector<int32_t>& words, const float* gradients) {
  const auto& [starts, rows, weights] = composition_;
  touched_.clear();
  numbers_.clear();
  for (const int32_t word : words) {
    for (int32_t at = starts[word]; at < starts[word + 1]; ++at) numbers_.push_back(touched_.add(rows[at]));
  }
  const std::vector<int32_t>& factors = touched_.values();
  ends_.assign(factors.size() + 1, 0);
  for (const int32_t number : numbers_) ++ends_[number + 1];
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  users_.resize(numbers_.size());
  weights_.resize(numbers_.size());
  for (size_t i = 0, use = 0; i < words.size(); ++i) {
    for (int32_t at = starts[words[i]]; at < starts[words[i] + 1]; ++at) {
      const int32_t place = ends_[numbers_[use++]]++;
      users_[place] = i;
      weights_[place] = weights[at];
    }
  }

  constexpr size_t kLookAhead = 6;
  const size_t dim = network_.dim;
  const float rate = network_.rate_of(factors_);
  mean_squares_.resize(words.size());
  for (size_t i = 0; i < words.size(); ++i) {
    mean_squares_[i] = kernels_.dot(gradients + i * dim, gradients + i * dim, dim) / dim;
  }
  for (size_t f = 0, first = 0; f < factors.size(); first = ends_[f++]) {
    if (f + kLookAhead < factors.size()) {
      prefetch(factors[f + kLookAhead]);
      __builtin_prefetch(factors_.squares + factors[f + kLookAhead]);
    }
    float* const squares = factors_.squares + factors[f];
    float* const row = factors_.values + factors[f] * dim;
    if (ends_[f] - first == 1) {  // as for most factors; their step is `step_row`'s, in one pass and not three
      const float weight = weights_[first], total = *squares += weight * weight * mean_squares_[users_[first]];
      kernels_.add(gradients + users_[first] * dim, -rate * weight / std::sqrt(total), dim, row);
    } else {
      kernels_.sum_rows(gradients, &users_[first], &weights_[first], ends_[f] - first, dim, gradient_.data());
      kernels_.step_row(gradient_.data(), dim, rate, squares, row);
    }
  }
}

}  // namespace morphlm
