// Who gets in, and how many at once, by the rules of morphlm_server/gate.py. For any threads.
#pragma once

#include <grpc/grpc.h>

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>

namespace morphlm {

inline std::string_view view_of(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

class Gate {
 public:
  enum Verdict { kAdmitted, kStranger, kStopping, kBusy };

  // An empty token admits everyone.
  Gate(std::string token, size_t limit) : token_(std::move(token)), limit_(limit) {}

  Verdict admit(grpc_call* call, const grpc_metadata_array& metadata, bool stream);
  void release(grpc_call* call, bool stream);
  size_t admitted(bool stream);

  // Ends the streams, which would hold up a drain.
  void close();

 private:
  bool has_token(const grpc_metadata_array& metadata) const;

  const std::string token_;
  const size_t limit_;
  std::mutex mutex_;
  std::unordered_set<grpc_call*> requests_, streams_;
  bool closed_ = false;
};

}  // namespace morphlm
