#include "core/training/worker.h"

#include <algorithm>
#include <cmath>

namespace morphlm {

void Worker::learn(const uint32_t* places, size_t count, uint64_t seed) {
  random_.seed(seed);
  for (size_t done = 0; done < count; done += net_.batch) {
    read_batch(places + done, std::min(net_.batch, count - done));
    forward();
    loss_->learn({batch_.targets, p_.data(), dp_.data(), losses_.data()}, random_);
    backward();
    if (token_losses_) record_losses(places + done);
  }
}

// From the histories to p.
void Worker::forward() {
  projections_.predict(histories_, batch_.dropout_seed, z_.data());
  context_network_->predict(batch_, z_.data(), p_.data());
  drop(p_);
}

// From the gradient by p back to the histories' factors, with a step for each weight on the way.
void Worker::backward() {
  drop(dp_);
  context_network_->learn(batch_, dp_.data(), z_.data());
  projections_.learn(z_.data());
}

void Worker::drop(Buffer& rows) {
  if (p_dropout_) row_kernels().drop(rows.data(), batch_.size() * net_.dim, batch_.dropout_seed, p_dropout_, rows.data());
}

void Worker::record_losses(const uint32_t* places) {
  for (size_t i = 0; i < batch_.size(); ++i) {
    token_losses_[places[i]] = std::fmin(std::fmax(kLossStepsANat * losses_[i] + 0.5f, 0.0f), 255.0f);
  }
}

void Worker::read_batch(const uint32_t* places, size_t count) {
  batch_.dropout_seed = random_();
  batch_.targets.resize(count);
  batch_.pairs.resize(count);
  histories_.resize(count * net_.positions);
  for (size_t i = 0; i < count; ++i) {
    if (i + 8 < count) {
      __builtin_prefetch(tokens_ + places[i + 8]);
      if (pair_at_) __builtin_prefetch(pair_at_ + places[i + 8]);
    }
    batch_.targets[i] = tokens_[places[i]];
    batch_.pairs[i] = pair_at_ && !happens(pair_dropout_) ? pair_at_[places[i]] : -1;
    read_history(i, places[i]);
  }
}

// From the newest word back. A word that is dropped is taken as unseen.
void Worker::read_history(size_t i, size_t place) {
  const int32_t begin = net_.words;
  for (size_t back = 1; back <= net_.positions; ++back) {
    const bool starts_sentence = place == 0 || tokens_[place - 1] == net_.end;
    if (!starts_sentence) --place;
    const int32_t word = starts_sentence ? begin : tokens_[place];
    const bool is_dropped = happens(word_dropout_[word]);
    if (is_dropped && back <= 2) batch_.pairs[i] = -1;  // no pair has an unseen word
    histories_[(i + 1) * net_.positions - back] = is_dropped ? begin + 1 + word : word;
  }
}

}  // namespace morphlm
