// The neural models of a server by name, answering without Python, and the times of all answers. For any threads.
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
#include "front/shortcut.h"

namespace morphlm {

class FastPath {
 public:
  // Of the answers of one method and model.
  struct Times {
    std::string method, model;
    std::vector<uint64_t> counts;  // up to each bound and above the one before, and then above all
    double seconds = 0;
  };

  // `bounds` are seconds, and ascend. `only` is the model of a request that names none, or empty.
  FastPath(std::vector<double> bounds, std::string only) : bounds_(std::move(bounds)), only_(std::move(only)) {}

  // Either version may be null, and is then left to Python.
  void route(const std::string& name, std::shared_ptr<Answers> current, std::shared_ptr<Answers> retired);

  // False if Python has to answer. The request arrived `waited` seconds ago.
  bool answer(std::string_view method, std::string_view request, double waited, std::string& out) noexcept;

  // `answer` for the front, valid as long as this.
  const Shortcut* shortcut() const { return &shortcut_; }

  // `answer` counts its own.
  void count(std::string_view method, std::string_view model, double seconds);
  std::vector<Times> times();

  uint64_t hits() const { return hits_; }
  uint64_t misses() const { return misses_; }

 private:
  struct Versions {
    std::shared_ptr<Answers> current, retired;
  };

  template <class Kind>
  bool answer_as(std::string_view method, std::string_view message, double waited, std::string& out);
  std::shared_ptr<Answers> find(std::string_view name, std::string_view version);
  static bool answer_for_front(void* self, const char* method, const char* request, size_t size, double waited,
                               Shortcut::Put put, void* place);

  const std::vector<double> bounds_;
  const std::string only_;
  const Shortcut shortcut_{this, answer_for_front};
  std::mutex mutex_;
  std::map<std::string, Versions, std::less<>> models_;
  std::map<std::string, std::vector<Times>, std::less<>> times_;  // by model
  std::atomic<uint64_t> hits_ = 0, misses_ = 0;
};

}  // namespace morphlm
