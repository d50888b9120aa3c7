// Who gets in, and how many at once. Either front asks before it reads a call's message. For any threads.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "front/interfaces.h"

namespace morphlm {

class Gate final : public GateInterface {
 public:
  // Each lane has places of its own, so that clients who are slow to read keep nobody from scoring or from starting.
  enum Lane { kRequests, kStreams, kVocabularies, kPulls, kLanes };
  using Failures = std::map<std::pair<std::string, int>, uint64_t>;  // by method and status code

  // An empty token admits everyone. Each lane has `limit` places.
  Gate(std::string token, size_t limit) : token_(std::move(token)), limit_(limit) {}

  const Refusal* admit(void* call, const char* method, const char* authorization, size_t size) override;
  void set_waiting(void* call, bool for_client) override;
  void release(void* call, int code) override;
  size_t scoring_calls() override;
  void for_each_overdue(double seconds, Visit visit, void* context) override;

  // A stream may stay idle for as long as its client likes, and so would hold up a server that is stopping.
  void close_to_streams();

  std::vector<size_t> admitted();  // by lane
  Failures failures();

 private:
  using Clock = std::chrono::steady_clock;

  struct Place {
    std::string method;
    Lane lane;
    std::optional<Clock::time_point> waiting_since;
  };

  const Refusal* refusal_of(Lane lane, std::string_view authorization) const;

  const std::string token_;
  const size_t limit_;
  std::mutex mutex_;
  std::unordered_map<void*, Place> places_;  // by call
  std::vector<size_t> admitted_ = std::vector<size_t>(kLanes);
  Failures failures_;
  bool takes_streams_ = true;
};

}  // namespace morphlm
