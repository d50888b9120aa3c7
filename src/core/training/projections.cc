#include "core/training/projections.h"

#include <algorithm>

#include "core/file/hash.h"

namespace morphlm {

void TrainableProjections::predict(const std::vector<int32_t>& histories, uint64_t dropout_seed, float* z) {
  dropout_seed_ = dropout_seed;
  find_uses(histories);
  sums_.compose(words_.values(), q_.data());
  for (size_t j = 0; j < positions_; ++j) {
    const size_t first = starts_[j], count = starts_[j + 1] - first, width = widths_[j];
    float* const x = &x_[first * dim_];
    for (size_t i = 0; i < count; ++i) {
      const float* const q = &q_[word_of_use_[first + i] * dim_];
      kernels_.drop(q, width, mix(dropout_seed_, first + i), dropout_, x + i * width);
    }
    net_.multiply(x, 'N', w_.values + j * dim_ * span_, 'N', count, span_, width, 0, &y_[first * span_]);
  }
  for (size_t i = 0; i * positions_ < uses_.size(); ++i) {
    kernels_.sum_rows(y_.data(), &uses_[i * positions_], ones_.data(), positions_, span_, z + i * span_);
  }
}

// y, x and q come to hold their own gradients.
void TrainableProjections::learn(const float* z_gradients) {
  std::fill_n(q_.begin(), words_.values().size() * dim_, 0.0f);
  for (size_t j = 0; j < positions_; ++j) {
    const size_t first = starts_[j], count = starts_[j + 1] - first, width = widths_[j];
    float* const x = &x_[first * dim_];
    float* const dy = y_.data();  // each position in the same, cached, memory
    sum_by_use(j, z_gradients, dy);
    net_.multiply(x, 'T', dy, 'N', width, span_, count, 0, &w_gradient_[j * dim_ * span_]);
    net_.multiply(dy, 'N', w_.values + j * dim_ * span_, 'T', count, width, span_, 0, x);
    for (size_t i = 0; i < count; ++i) {
      float* const dq = &q_[word_of_use_[first + i] * dim_];
      kernels_.add_dropped(x + i * width, width, mix(dropout_seed_, first + i), dropout_, dq);
    }
  }
  net_.step(w_, w_gradient_.data());
  sums_.update(words_.values(), q_.data());
}

void TrainableProjections::sum_by_use(size_t position, const float* z_gradients, float* dy) const {
  size_t written = 0;  // uses are numbered as they first come
  for (size_t i = 0; i * positions_ < uses_.size(); ++i) {
    const size_t use = uses_[i * positions_ + position] - starts_[position];
    if (use < written) {
      kernels_.add(z_gradients + i * span_, 1, span_, dy + use * span_);
    } else {
      std::copy_n(z_gradients + i * span_, span_, dy + use * span_);
      ++written;
    }
  }
}

void TrainableProjections::find_uses(const std::vector<int32_t>& histories) {
  words_.clear();
  word_of_use_.clear();
  uses_.resize(histories.size());
  for (size_t j = 0; j < positions_; ++j) {
    at_position_.clear();
    for (size_t at = j; at < histories.size(); at += positions_) {
      const int32_t word = words_.add(histories[at]);
      uses_[at] = starts_[j] + at_position_.add(word);
    }
    word_of_use_.insert(word_of_use_.end(), at_position_.values().begin(), at_position_.values().end());
    starts_[j + 1] = word_of_use_.size();
  }
  make_room(q_, words_.values().size() * dim_);
  make_room(x_, word_of_use_.size() * dim_);
  make_room(y_, word_of_use_.size() * span_);
}

}  // namespace morphlm
