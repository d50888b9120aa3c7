// Answers the usual scoring requests without Python, from the models of a server by name. For any threads.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fast_path/answers.h"
#include "fast_path/latencies.h"
#include "front/interfaces.h"

namespace morphlm {

class FastPath final : public FastPathInterface {
 public:
  // `only` is the model of a request that names none, or empty.
  FastPath(std::string only, std::vector<double> latency_bounds) : latencies(std::move(latency_bounds)), only_(std::move(only)) {}

  // Either version may be null, and is then left to Python.
  void offer(const std::string& name, std::shared_ptr<Answers> current, std::shared_ptr<Answers> retired);

  bool answer(const char* method, const char* request, size_t size, double waited, Reply reply, void* call) override;

  uint64_t hits() const { return hits_; }
  uint64_t misses() const { return misses_; }

  Latencies latencies;  // of all answers: Python records its own here too

 private:
  struct Versions {
    std::shared_ptr<Answers> current, retired;
  };

  template <class Kind>
  bool answer_as(const char* method, std::string_view message, double waited, std::string& out);
  std::shared_ptr<Answers> find(std::string_view name, std::string_view version);

  const std::string only_;
  std::mutex mutex_;
  std::map<std::string, Versions, std::less<>> models_;
  std::atomic<uint64_t> hits_ = 0, misses_ = 0;
};

}  // namespace morphlm
