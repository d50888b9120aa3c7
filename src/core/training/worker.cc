#include "core/training/worker.h"

#include <algorithm>

#include "core/hash.h"

namespace morphlm {

Worker::Worker(const Network& network)
    : net_(network),
      kernels_(row_kernels()),
      w_(network.weights.at("transforms")),
      sums_(network, network.context),
      context_(make_context(network)),
      output_(make_output(network)),
      history_words_(2 * (network.words + 1)),
      x_(network.batch * w_.rows),
      z_(network.batch * w_.columns),
      p_(network.batch * network.dim),
      p_gradients_(p_.size()),
      w_gradient_(w_.rows * w_.columns) {}

void Worker::learn(const uint32_t* places, size_t count, uint64_t seed) {
  random_.seed(seed);
  for (size_t done = 0; done < count; done += net_.batch) {
    read_batch(places + done, std::min(net_.batch, count - done));
    hidden();
    loss();
    gradient();
  }
}

// From the histories to p. x is the q̃ of a history side by side, and z = x W.
void Worker::hidden() {
  const size_t dim = net_.dim, count = batch_.size();
  q_.resize(history_words_.values().size() * dim);
  sums_.compose(history_words_.values(), q_.data());
  for (size_t s = 0; s < slots_.size(); ++s) {
    kernels_.drop(&q_[slots_[s] * dim], dim, mix(batch_.masks, s), net_.context_dropout, &x_[s * dim]);
  }
  net_.multiply(x_.data(), 'N', w_.values, 'N', count, w_.columns, w_.rows, 0, z_.data());
  context_->predict(batch_, z_.data(), p_.data());
  kernels_.drop(p_.data(), count * dim, batch_.masks, net_.prediction_dropout, p_.data());
}

// From p to the gradient of -ln P(w | h) by p. The output's own weights take their step.
void Worker::loss() { output_->learn(p_.data(), batch_.targets, random_, p_gradients_.data()); }

// `hidden` backwards, with a step for each weight on the way. z, x and q come to hold their own gradients.
void Worker::gradient() {
  const size_t dim = net_.dim, count = batch_.size();
  kernels_.drop(p_gradients_.data(), count * dim, batch_.masks, net_.prediction_dropout, p_gradients_.data());
  context_->learn(batch_, p_gradients_.data(), z_.data());
  net_.multiply(x_.data(), 'T', z_.data(), 'N', w_.rows, w_.columns, count, 0, w_gradient_.data());
  net_.multiply(z_.data(), 'N', w_.values, 'T', count, w_.rows, w_.columns, 0, x_.data());
  net_.step(w_, w_gradient_.data());
  std::fill(q_.begin(), q_.end(), 0.0f);
  for (size_t s = 0; s < slots_.size(); ++s) {
    kernels_.add_dropped(&x_[s * dim], dim, mix(batch_.masks, s), net_.context_dropout, &q_[slots_[s] * dim]);
  }
  sums_.update(history_words_.values(), q_.data());
}

void Worker::read_batch(const uint32_t* places, size_t count) {
  const int32_t begin = net_.words;
  history_words_.clear();
  batch_.masks = random_();
  batch_.targets.resize(count);
  batch_.pairs.resize(count);
  slots_.resize(count * net_.positions);
  for (size_t i = 0; i < count; ++i) {
    if (i + 8 < count) {
      __builtin_prefetch(net_.tokens + places[i + 8]);
      if (net_.pair_at) __builtin_prefetch(net_.pair_at + places[i + 8]);
    }
    size_t at = places[i];
    batch_.targets[i] = net_.tokens[at];
    batch_.pairs[i] = net_.pair_at && !happens(net_.pair_dropout) ? net_.pair_at[at] : -1;
    for (size_t j = net_.positions; j--;) {
      const int32_t word = at && net_.tokens[at - 1] != net_.end ? net_.tokens[--at] : begin;
      const bool forget = happens(net_.forget_rates[word]);
      if (forget && j + 2 >= net_.positions) batch_.pairs[i] = -1;  // no pair has an unseen word
      slots_[i * net_.positions + j] = history_words_.add(forget ? begin + 1 + word : word);
    }
  }
}

}  // namespace morphlm
