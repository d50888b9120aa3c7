// Histograms of the time from a request's arrival to its answer. For any threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace morphlm {

class Latencies {
 public:
  struct Histogram {
    std::vector<uint64_t> counts;  // up to each bound and above the one before, and then above all
    double seconds = 0;
  };
  using Histograms = std::map<std::pair<std::string, std::string>, Histogram>;  // by method and model

  // `bounds` are seconds, and ascend.
  explicit Latencies(std::vector<double> bounds) : bounds_(std::move(bounds)) {}

  void record(std::string method, std::string model, double seconds) {
    const size_t bucket = std::lower_bound(bounds_.begin(), bounds_.end(), seconds) - bounds_.begin();
    const std::lock_guard lock(mutex_);
    Histogram& histogram = histograms_[{std::move(method), std::move(model)}];
    histogram.counts.resize(bounds_.size() + 1);
    ++histogram.counts[bucket];
    histogram.seconds += seconds;
  }

  Histograms histograms() {
    const std::lock_guard lock(mutex_);
    return histograms_;
  }

 private:
  const std::vector<double> bounds_;
  std::mutex mutex_;
  Histograms histograms_;
};

}  // namespace morphlm
