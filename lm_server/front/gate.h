// Who gets in, and how many at once, by the rules of morphlm_server/gate.py. For any threads.
#pragma once

#include <grpc/grpc.h>

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace morphlm {

inline std::string_view view_of(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

// As `Lane` of morphlm_server/front.py.
enum Lane { kRequestLane, kStreamLane, kVocabularyLane, kPullLane, kLanes };

class Gate {
 public:
  enum Verdict { kAdmitted, kStranger, kStopping, kBusy };

  // An empty token admits everyone.
  Gate(std::string token, size_t limit) : token_(std::move(token)), limit_(limit) {}

  // An admitted call waits for its client, until `set_waiting` says otherwise.
  Verdict admit(grpc_call* call, const grpc_metadata_array& metadata, Lane lane);
  void release(grpc_call* call, Lane lane);
  size_t admitted(Lane lane);

  void set_waiting(grpc_call* call, Lane lane, bool for_client);

  // Cancels the calls, other than streams, that have waited so long for their client.
  void end_stalled(double seconds);

  // Ends the streams, which would hold up a drain.
  void close();

 private:
  using Clock = std::chrono::steady_clock;

  bool has_token(const grpc_metadata_array& metadata) const;

  const std::string token_;
  const size_t limit_;
  std::mutex mutex_;
  std::unordered_map<grpc_call*, Clock::time_point> calls_[kLanes];  // since when each has waited, or else `max`
  bool closed_ = false;
};

}  // namespace morphlm
