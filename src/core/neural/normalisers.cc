#include "core/neural/normalisers.h"

#include <algorithm>
#include <utility>

namespace morphlm {
namespace {

constexpr size_t kMostLogits = 1 << 20;  // a model without classes has the whole vocabulary in one softmax

}  // namespace

float Normalisers::log_z(const Affine& softmax, uint64_t key, Quantised p) {
  float value;
  if (cache_->find(key, value)) return ++lookups_.hits, value;
  ++lookups_.misses;
  logits_.resize(std::max(logits_.size(), softmax.count));
  kernels_.affine(softmax, &p, 1, logits_.data());
  cache_->insert(key, value = kernels_.log_sum_exp(logits_.data(), softmax.count));
  return value;
}

void Normalisers::request(const Affine& softmax, uint64_t key, Quantised p, float* out) {
  if (cache_->find(key, *out)) {
    ++lookups_.hits;
    return;
  }
  const bool repeated = !missed_.empty() && missed_keys_.back() == key;
  waiters_.push_back({missed_.size() - repeated, out});
  if (repeated) {
    ++lookups_.hits;
    return;
  }
  ++lookups_.misses;
  missed_keys_.push_back(key);
  missed_.push_back(p);
  if (missed_.size() == kMostOperands || missed_.size() * softmax.count >= kMostLogits) flush(softmax);
}

void Normalisers::flush(const Affine& softmax) {
  if (missed_.empty()) return;
  const size_t count = softmax.count;
  logits_.resize(std::max(logits_.size(), missed_.size() * count));
  kernels_.affine(softmax, missed_.data(), missed_.size(), logits_.data());
  float values[kMostOperands];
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
