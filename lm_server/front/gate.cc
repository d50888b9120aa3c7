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

Gate::Verdict Gate::admit(grpc_call* call, const grpc_metadata_array& metadata, Lane lane) {
  if (!token_.empty() && !has_token(metadata)) return kStranger;
  const std::lock_guard lock(mutex_);
  if (lane == kStreamLane && closed_) return kStopping;
  if (calls_[lane].size() >= limit_) return kBusy;
  calls_[lane][call] = lane == kStreamLane ? Clock::time_point::max() : Clock::now();
  return kAdmitted;
}

void Gate::release(grpc_call* call, Lane lane) {
  const std::lock_guard lock(mutex_);
  calls_[lane].erase(call);
}

size_t Gate::admitted(Lane lane) {
  const std::lock_guard lock(mutex_);
  return calls_[lane].size();
}

void Gate::set_waiting(grpc_call* call, Lane lane, bool for_client) {
  if (lane == kStreamLane) return;
  const std::lock_guard lock(mutex_);
  calls_[lane][call] = for_client ? Clock::now() : Clock::time_point::max();
}

void Gate::end_stalled(double seconds) {
  const auto limit = Clock::now() - std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  const std::lock_guard lock(mutex_);
  for (const auto& lane : calls_) {
    for (const auto& [call, since] : lane) {
      if (since < limit) grpc_call_cancel(call, nullptr);
    }
  }
}

void Gate::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& [call, since] : calls_[kStreamLane]) grpc_call_cancel(call, nullptr);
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
