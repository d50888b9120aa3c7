// Weighted random choices, which come out the same with every standard library.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace morphlm {

// Numbers in [0, 1).
class Uniform {
 public:
  explicit Uniform(uint64_t seed) : random_(seed) {}
  double operator()() { return (random_() >> 11) * 0x1p-53; }

 private:
  std::mt19937_64 random_;
};

// The first place at which the running sums pass this share of their total.
inline size_t place_of(const double* first, const double* last, double share) {
  return std::upper_bound(first, last - 1, share * last[-1]) - first;
}

// The same for the weights e^(scale · log).
inline size_t place_by_logs(const std::vector<float>& logs, float scale, double share) {
  const float peak = *std::max_element(logs.begin(), logs.end());
  std::vector<double> running(logs.size());
  double sum = 0;
  for (size_t i = 0; i < logs.size(); ++i) {
    sum += std::exp(scale * (logs[i] - peak));
    running[i] = sum;
  }
  return place_of(running.data(), running.data() + running.size(), share);
}

}  // namespace morphlm
