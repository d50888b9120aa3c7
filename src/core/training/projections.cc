#include "core/training/projections.h"

#include <algorithm>

#include "core/file/hash.h"

namespace morphlm {

void TrainableProjections::predict(const std::vector<int32_t>& histories, uint64_t dropout_seed, float* z) {
  dropout_seed_ = dropout_seed;
  find_uses(histories);
  for (Words* const words : {&wide_, &narrow_}) {
    make_room(words->q, words->numbers.values().size() * words->width);
    words->sums.compose(words->numbers.values(), words->q.data());
  }
  for (const Product& product : products_) {
    const auto [words, position, width, first, count] = product;
    float* const x = &x_[first * dim_];
    for (size_t i = 0; i < count; ++i) kernels_.drop(q_of(product, first + i), width, mix(dropout_seed_, first + i), dropout_, x + i * width);
    net_.multiply(x, 'N', w_of(product), 'N', count, span_, width, 0, &y_[first * span_]);
  }
  for (size_t i = 0; i * positions_ < uses_.size(); ++i) {
    kernels_.sum_rows(y_.data(), span_, &uses_[i * positions_], ones_.data(), positions_, span_, z + i * span_);
  }
}

// y, x and q come to hold their own gradients.
void TrainableProjections::learn(const float* z_gradients) {
  for (Words* const words : {&wide_, &narrow_}) std::fill_n(words->q.begin(), words->numbers.values().size() * words->width, 0.0f);
  std::fill(w_gradient_.begin(), w_gradient_.end(), 0.0f);
  for (const Product& product : products_) {
    const auto [words, position, width, first, count] = product;
    float* const x = &x_[first * dim_];
    float* const dy = y_.data();  // each product in the same, cached, memory
    sum_by_use(product, z_gradients, dy);
    net_.multiply(x, 'T', dy, 'N', width, span_, count, 1, &w_gradient_[position * dim_ * span_]);
    net_.multiply(dy, 'N', w_of(product), 'T', count, width, span_, 0, x);
    for (size_t i = 0; i < count; ++i) {
      kernels_.add_dropped(x + i * width, width, mix(dropout_seed_, first + i), dropout_, q_of(product, first + i));
    }
  }
  net_.step(w_, w_gradient_.data());
  for (Words* const words : {&wide_, &narrow_}) words->sums.update(words->numbers.values(), words->q.data());
}

void TrainableProjections::sum_by_use(const Product& product, const float* z_gradients, float* dy) const {
  size_t written = 0;  // uses are numbered as they first come
  for (size_t i = 0; i * positions_ < uses_.size(); ++i) {
    const size_t use = uses_[i * positions_ + product.position] - product.first;
    if (use >= product.count) continue;  // a word of the other width
    if (use < written) {
      kernels_.add(z_gradients + i * span_, 1, span_, dy + use * span_);
    } else {
      std::copy_n(z_gradients + i * span_, span_, dy + use * span_);
      ++written;
    }
  }
}

void TrainableProjections::find_uses(const std::vector<int32_t>& histories) {
  for (Words* const words : {&wide_, &narrow_}) words->numbers.clear();
  products_.clear();
  word_of_use_.clear();
  uses_.resize(histories.size());
  for (size_t j = 0; j < positions_; ++j) {
    for (Words* const words : {&wide_, &narrow_}) {
      const size_t first = word_of_use_.size();
      at_position_.clear();
      for (size_t at = j; at < histories.size(); at += positions_) {
        if (bool(is_wide_[histories[at]]) != (words == &wide_)) continue;
        const int32_t word = words->numbers.add(histories[at]);
        uses_[at] = first + at_position_.add(word);
      }
      word_of_use_.insert(word_of_use_.end(), at_position_.values().begin(), at_position_.values().end());
      const size_t width = std::min<size_t>(widths_[j], words->width), count = word_of_use_.size() - first;
      if (count) products_.push_back({words, j, width, first, count});
    }
  }
  make_room(x_, word_of_use_.size() * dim_);
  make_room(y_, word_of_use_.size() * span_);
}

}  // namespace morphlm
