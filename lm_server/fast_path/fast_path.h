// Answers the usual scoring calls of proto/ without Python, from the bytes of a request to those of its answer.
// It declines whatever is unusual or wrong, so morphlm_server/service.py alone words errors and prepares text.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/engine/language_model.h"
#include "fast_path/latencies.h"
#include "front/interfaces.h"

namespace morphlm {

struct ModelVersion {
  std::string name, version;
  SharedModel model;  // null if scoring takes Python
};

// For any threads.
class FastPath final : public FastPathInterface {
 public:
  // A batch of sentences may use all `cores`. A request of more than `max_batch` sentences or n-grams is declined.
  FastPath(size_t cores, size_t max_batch, std::vector<double> latency_bounds)
      : latencies(std::move(latency_bounds)), cores_(cores), max_batch_(max_batch) {}

  // `current` answers under its name from now on, unless a request asks for the version of `retired`.
  void offer(const ModelVersion& current, const ModelVersion& retired);

  bool answer(const char* method, const char* request, size_t size, double waited, Reply reply, void* call) override;

  Latencies latencies;  // of all answers: Python records its own here too

 private:
  struct Versions {
    std::shared_ptr<const ModelVersion> current, retired;
  };

  template <class Request>
  std::string answer_to(const char* method, std::string_view message, double waited);  // empty if it declines
  std::shared_ptr<const ModelVersion> find(std::string_view name, std::string_view version);

  const size_t cores_, max_batch_;
  std::mutex mutex_;
  std::map<std::string, Versions, std::less<>> models_;
};

}  // namespace morphlm
