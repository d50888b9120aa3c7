#include "core/training/projections.h"

#include <algorithm>

#include "core/file/hash.h"

namespace morphlm {

Projections::Projections(const Network& network)
    : net_(network),
      w_(network.weights.at("transforms")),
      positions_(network.positions),
      dim_(network.dim),
      span_(w_.columns),
      sums_(network, network.context),
      words_(2 * (network.words + 1)),
      at_position_(network.batch * positions_),
      starts_(positions_ + 1),
      w_gradient_(w_.rows * span_),
      ones_(positions_, 1) {}

void Projections::predict(const std::vector<int32_t>& histories, uint64_t masks, float* z) {
  masks_ = masks;
  find_uses(histories);
  sums_.compose(words_.values(), q_.data());
  for (size_t j = 0; j < positions_; ++j) {
    const size_t first = starts_[j], count = starts_[j + 1] - first, width = net_.widths[j];
    float* const x = &x_[first * dim_];
    for (size_t i = 0, use = first; i < count; ++i, ++use) {
      kernels_.drop(&q_[word_of_use_[use] * dim_], width, mix(masks_, use), net_.context_dropout, x + i * width);
    }
    net_.multiply(x, 'N', w_.values + j * dim_ * span_, 'N', count, span_, width, 0, &y_[first * span_]);
  }
  for (size_t at = 0; at < uses_.size(); at += positions_, z += span_) {
    kernels_.sum_rows(y_.data(), &uses_[at], ones_.data(), positions_, span_, z);
  }
}

// y, x and q come to hold their own gradients.
void Projections::learn(const float* z_gradients) {
  std::fill_n(q_.begin(), words_.values().size() * dim_, 0.0f);
  for (size_t j = 0; j < positions_; ++j) {
    const size_t first = starts_[j], count = starts_[j + 1] - first, width = net_.widths[j];
    float *const x = &x_[first * dim_], *const y = y_.data();  // each position in the same, cached, memory
    for (size_t i = 0, at = j, written = 0; at < uses_.size(); ++i, at += positions_) {
      if (const size_t use = uses_[at] - first; use < written) {
        kernels_.add(z_gradients + i * span_, 1, span_, y + use * span_);
      } else {  // uses are numbered as they first come
        std::copy_n(z_gradients + i * span_, span_, y + written++ * span_);
      }
    }
    net_.multiply(x, 'T', y, 'N', width, span_, count, 0, &w_gradient_[j * dim_ * span_]);
    net_.multiply(y, 'N', w_.values + j * dim_ * span_, 'T', count, width, span_, 0, x);
    for (size_t i = 0, use = first; i < count; ++i, ++use) {
      kernels_.add_dropped(x + i * width, width, mix(masks_, use), net_.context_dropout, &q_[word_of_use_[use] * dim_]);
    }
  }
  net_.step(w_, w_gradient_.data());
  sums_.update(words_.values(), q_.data());
}

void Projections::find_uses(const std::vector<int32_t>& histories) {
  words_.clear();
  word_of_use_.clear();
  uses_.resize(histories.size());
  for (size_t j = 0; j < positions_; ++j) {
    at_position_.clear();
    for (size_t at = j; at < histories.size(); at += positions_) {
      uses_[at] = starts_[j] + at_position_.add(words_.add(histories[at]));
    }
    word_of_use_.insert(word_of_use_.end(), at_position_.values().begin(), at_position_.values().end());
    starts_[j + 1] = word_of_use_.size();
  }
  make_room(q_, words_.values().size() * dim_);
  make_room(x_, word_of_use_.size() * dim_);
  make_room(y_, word_of_use_.size() * span_);
}

}  // namespace morphlm
