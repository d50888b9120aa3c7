#include "core/engine/mixture_rule.h"

#include <cmath>
#include <utility>

namespace morphlm {

float interpolate(const float* log10, size_t stride, const double* log10_shares, size_t parts) {
  constexpr double kLnOf10 = 2.302585092994046;
  const auto term = [&](size_t i) { return log10[i * stride] + log10_shares[i]; };
  size_t peak = 0;
  for (size_t i = 1; i < parts; ++i) peak = term(i) > term(peak) ? i : peak;
  float rest = 0;
  for (size_t i = 0; i < parts; ++i) {
    if (i != peak && term(i) > -INFINITY) rest += std::exp(static_cast<float>(kLnOf10 * (term(i) - term(peak))));
  }
  return rest ? term(peak) + std::log(1 + rest) * (1 / kLnOf10) : term(peak);
}

MixtureRule::MixtureRule(std::vector<Part> parts) : parts_(std::move(parts)) {
  double spellers = 0;
  for (const Part& part : parts_) spellers += part.open ? part.times : 0;
  open_ = spellers > 0;
  for (const Part& part : parts_) {
    shares_.push_back(std::log10(part.share));
    shares_in_q_.push_back(part.open ? std::log10(part.times / spellers) : -INFINITY);
    discounts_.push_back(open_ ? 0 : 2 * std::log10(part.coverage));
  }
}

float MixtureRule::spelling(float* alone) const {
  for (size_t i = 0; i < parts_.size(); ++i) alone[i] = parts_[i].open ? alone[i] - parts_[i].outside : -INFINITY;
  return interpolate(alone, 1, shares_in_q_.data(), parts_.size());
}

void MixtureRule::settle(float* log10, const uint8_t* oov, bool unseen, float spelling) const {
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (!reads(i, oov[i], unseen)) log10[i] = -INFINITY;
    if (unseen) log10[i] += takes_novelty(i) ? spelling : discounts_[i];
  }
}

}  // namespace morphlm
