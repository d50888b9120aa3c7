#include "gate.h"

#include <strings.h>

namespace morphlm {
namespace {

// Its time does not tell where the two differ.
bool is_same_secret(std::string_view offered, std::string_view secret) {
  volatile unsigned difference = offered.size() != secret.size();
  for (size_t i = 0; i < offered.size(); ++i) difference = difference | (offered[i] ^ secret[i % secret.size()]);
  return !difference;
}

}  // namespace

Gate::Verdict Gate::admit(grpc_call* call, const grpc_metadata_array& metadata, bool stream) {
  if (!token_.empty() && !has_token(metadata)) return kStranger;
  const std::lock_guard lock(mutex_);
  if (stream && closed_) return kStopping;
  auto& calls = stream ? streams_ : requests_;
  if (calls.size() >= limit_) return kBusy;
  calls.insert(call);
  return kAdmitted;
}

void Gate::release(grpc_call* call, bool stream) {
  const std::lock_guard lock(mutex_);
  (stream ? streams_ : requests_).erase(call);
}

size_t Gate::admitted(bool stream) {
  const std::lock_guard lock(mutex_);
  return (stream ? streams_ : requests_).size();
}

void Gate::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (grpc_call* call : streams_) grpc_call_cancel(call, nullptr);
}

bool Gate::has_token(const grpc_metadata_array& metadata) const {
  constexpr std::string_view kScheme = "bearer ";
  for (const grpc_metadata* entry = metadata.metadata; entry != metadata.metadata + metadata.count; ++entry) {
    const std::string_view value = view_of(entry->value);
    if (view_of(entry->key) == "authorization" && value.size() >= kScheme.size() &&
        !strncasecmp(value.data(), kScheme.data(), kScheme.size()) && is_same_secret(value.substr(kScheme.size()), token_)) {
      return true;
    }
  }
  return false;
}

}  // namespace morphlm
