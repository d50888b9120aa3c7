#include "core/normalisers.h"

#include <algorithm>
#include <utility>

namespace morphlm {
namespace {

constexpr size_t kMostMisses = 40;
constexpr size_t kMostLogits = 1 << 20;  // a model without classes has the whole vocabulary in one softmax

}  // namespace

float Normalisers::log_z(const Softmax& softmax, uint64_t key, Quantised p) {
  float value;
  request(softmax, key, p, &value);
  flush(softmax);
  return value;
}

void Normalisers::request(const Softmax& softmax, uint64_t key, Quantised p, float* out) {
  if (cache_->find(key, *out)) {
    ++lookups_.hits;
    return;
  }
  const size_t miss = std::find(missed_keys_.begin(), missed_keys_.end(), key) - missed_keys_.begin();
  waiters_.push_back({miss, out});
  if (miss < missed_.size()) {
    ++lookups_.hits;
    return;
  }
  ++lookups_.misses;
  missed_keys_.push_back(key);
  missed_.push_back(p);
  if (missed_.size() == kMostMisses || missed_.size() * softmax.count >= kMostLogits) flush(softmax);
}

void Normalisers::flush(const Softmax& softmax) {
  if (missed_.empty()) return;
  const auto& [vectors, biases, first, count] = softmax;
  logits_.resize(std::max(logits_.size(), missed_.size() * count));
  kernels_.affine_many(*vectors, biases, first, count, missed_.data(), missed_.size(), logits_.data());
  float values[kMostMisses];
  for (size_t i = 0; i < missed_.size(); ++i) {
    values[i] = kernels_.log_sum_exp(&logits_[i * count], count);
    cache_->insert(missed_keys_[i], values[i]);
  }
  for (const auto& [miss, out] : waiters_) *out = values[miss];
  missed_keys_.clear();
  missed_.clear();
  waiters_.clear();
}

Normalisers::Lookups Normalisers::take_lookups() { return std::exchange(lookups_, {}); }

}  // namespace morphlm
