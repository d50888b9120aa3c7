#include "core/training/worker.h"

#include <algorithm>

#include "core/hash.h"

namespace morphlm {

Worker::Worker(const Network& network)
    : net_(network),
      kernels_(row_kernels()),
      context_(network, network.context),
      output_(make_output(network)),
      history_words_(2 * (network.words + 1)),
      x_(network.batch * network.positions * network.dim),
      p_(network.batch * network.dim),
      p_gradients_(p_.size()),
      transform_gradients_(network.positions * network.dim * network.dim) {}

void Worker::learn(const uint32_t* places, size_t count, uint64_t seed) {
  random_.seed(seed);
  for (size_t done = 0; done < count; done += net_.batch) step(places + done, std::min(net_.batch, count - done));
}

void Worker::step(const uint32_t* places, size_t count) {
  const size_t dim = net_.dim, span = net_.positions * dim;
  const uint64_t masks = random_();
  read_histories(places, count);
  const std::vector<int32_t>& words = history_words_.values();

  // p = Σ_j q̃(w_j) C_j, with the q̃ of a history side by side in a row of x.
  q_.resize(words.size() * dim);
  context_.compose(words, q_.data());
  for (size_t s = 0; s < slots_.size(); ++s) {
    kernels_.drop(&q_[slots_[s] * dim], dim, mix(masks, s), net_.context_dropout, &x_[s * dim]);
  }
  net_.multiply(x_.data(), 'N', net_.transforms.values, 'N', count, dim, span, 0, p_.data());
  kernels_.drop(p_.data(), count * dim, masks, net_.prediction_dropout, p_.data());

  output_->learn(p_.data(), targets_, random_, p_gradients_.data());

  // Backwards, with x and q now holding their own gradients.
  kernels_.drop(p_gradients_.data(), count * dim, masks, net_.prediction_dropout, p_gradients_.data());
  net_.multiply(x_.data(), 'T', p_gradients_.data(), 'N', span, dim, count, 0, transform_gradients_.data());
  net_.multiply(p_gradients_.data(), 'N', net_.transforms.values, 'T', count, span, dim, 0, x_.data());
  std::fill(q_.begin(), q_.end(), 0.0f);
  for (size_t s = 0; s < slots_.size(); ++s) {
    kernels_.add_dropped(&x_[s * dim], dim, mix(masks, s), net_.context_dropout, &q_[slots_[s] * dim]);
  }
  context_.update(words, q_.data());
  for (size_t row = 0; row < span; ++row) {
    kernels_.step_row(&transform_gradients_[row * dim], dim, net_.transform_rate, net_.transforms.squares + row,
                      net_.transforms.values + row * dim);
  }
}

void Worker::read_histories(const uint32_t* places, size_t count) {
  const int32_t begin = net_.words;
  history_words_.clear();
  targets_.resize(count);
  slots_.resize(count * net_.positions);
  for (size_t i = 0; i < count; ++i) {
    if (i + 8 < count) __builtin_prefetch(net_.tokens + places[i + 8]);
    size_t at = places[i];
    targets_[i] = net_.tokens[at];
    for (size_t j = net_.positions; j--;) {
      const int32_t word = at && net_.tokens[at - 1] != net_.end ? net_.tokens[--at] : begin;
      const bool forget = (random_() >> 40) < net_.forget_rates[word] * (1 << 24);
      slots_[i * net_.positions + j] = history_words_.add(forget ? begin + 1 + word : word);
    }
  }
}

}  // namespace morphlm
