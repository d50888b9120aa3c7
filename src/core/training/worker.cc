#include "core/training/worker.h"

#include <algorithm>
#include <cmath>

namespace morphlm {

Worker::Worker(const Network& network)
    : net_(network),
      kernels_(row_kernels()),
      projections_(network),
      context_(make_context(network)),
      output_(make_output(network)),
      z_(network.batch * network.weights.at("transforms").columns),
      p_(network.batch * network.dim),
      p_gradients_(p_.size()),
      surprises_(network.batch) {}

void Worker::learn(const uint32_t* places, size_t count, uint64_t seed) {
  random_.seed(seed);
  for (size_t done = 0; done < count; done += net_.batch) {
    read_batch(places + done, std::min(net_.batch, count - done));
    hidden();
    loss();
    gradient();
    for (size_t i = 0; net_.surprises && i < batch_.size(); ++i) {
      net_.surprises[places[done + i]] = std::fmin(std::fmax(kSurprisesANat * surprises_[i] + 0.5f, 0.0f), 255.0f);
    }
  }
}

// From the histories to p.
void Worker::hidden() {
  projections_.predict(histories_, batch_.masks, z_.data());
  context_->predict(batch_, z_.data(), p_.data());
  drop(p_);
}

// From p to the gradient of -ln P(w | h) by p. The output's own weights take their step.
void Worker::loss() { output_->learn(p_.data(), batch_.targets, random_, p_gradients_.data(), surprises_.data()); }

// `hidden` backwards, with a step for each weight on the way. z comes to hold its own gradient.
void Worker::gradient() {
  drop(p_gradients_);
  context_->learn(batch_, p_gradients_.data(), z_.data());
  projections_.learn(z_.data());
}

void Worker::drop(Buffer& rows) {
  if (!net_.prediction_dropout) return;
  kernels_.drop(rows.data(), batch_.size() * net_.dim, batch_.masks, net_.prediction_dropout, rows.data());
}

void Worker::read_batch(const uint32_t* places, size_t count) {
  const int32_t begin = net_.words;
  batch_.masks = random_();
  batch_.targets.resize(count);
  batch_.pairs.resize(count);
  histories_.resize(count * net_.positions);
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
      histories_[i * net_.positions + j] = forget ? begin + 1 + word : word;
    }
  }
}

}  // namespace morphlm
