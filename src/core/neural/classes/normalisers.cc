#include "core/neural/classes/normalisers.h"

#include <algorithm>

namespace morphlm {
namespace {

constexpr size_t kMostLogits = 1 << 20;  // one softmax may have the whole vocabulary

}  // namespace

float Normalisers::log_z(SoftmaxId node, Prediction& prediction) {
  if (!is_needed(node)) return 0;
  if (node == kRoot && !std::isnan(prediction.root_log_z)) return prediction.root_log_z;
  float negated = 0;
  subtract(node, prediction, &negated);
  flush(node);
  if (node == kRoot) prediction.root_log_z = -negated;
  return -negated;
}

void Normalisers::subtract(SoftmaxId node, const Prediction& prediction, float* ln) {
  const uint64_t key = mix(prediction.key, node);
  float value;
  if (cache_->find(key, value)) {
    ++lookups_.hits;
    *ln -= value;
    return;
  }
  if (!missed_.empty() && missed_keys_.back() == key) {
    ++lookups_.hits;
  } else {
    ++lookups_.misses;
    missed_keys_.push_back(key);
    missed_.push_back(prediction.p);
  }
  waiters_.push_back({missed_.size() - 1, ln});
  if (missed_.size() == kMostOperands || missed_.size() * logits_of(node).count >= kMostLogits) flush(node);
}

void Normalisers::flush(SoftmaxId node) {
  if (missed_.empty()) return;
  const Affine& map = logits_of(node);
  logits_.resize(std::max(logits_.size(), missed_.size() * map.count));
  kernels().affine(map, missed_.data(), missed_.size(), logits_.data());
  float values[kMostOperands];
  for (size_t i = 0; i < missed_.size(); ++i) {
    values[i] = kernels().log_sum_exp(&logits_[i * map.count], map.count);
    cache_->insert(missed_keys_[i], values[i]);
  }
  for (const auto& [miss, ln] : waiters_) *ln -= values[miss];
  missed_keys_.clear();
  missed_.clear();
  waiters_.clear();
}

}  // namespace morphlm
