#include "gate/gate.h"

#include <strings.h>

namespace morphlm {
namespace {

constexpr int kOk = 0, kUnavailable = 14, kUnauthenticated = 16;  // gRPC's status codes

constexpr Refusal kNoToken{kUnauthenticated, "expected the token, as `authorization: Bearer TOKEN`"};
constexpr Refusal kStopping{kUnavailable, "the server is stopping"};
constexpr Refusal kBusy{kUnavailable, "the server is at its limit of concurrent requests", "morphlm-reason", "busy"};

Gate::Lane lane_of(std::string_view method) {
  if (method == "StreamNgrams" || method == "ServerReflectionInfo") return Gate::kStreams;
  if (method == "ReadVocabulary") return Gate::kVocabularies;
  if (method == "Pull") return Gate::kPulls;
  return Gate::kRequests;
}

// Its time does not tell where the offered token differs from the right one.
bool has_token(std::string_view authorization, std::string_view token) {
  constexpr std::string_view kScheme = "bearer ";
  if (authorization.size() < kScheme.size()) return false;
  if (strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) return false;
  const std::string_view offered = authorization.substr(kScheme.size());
  volatile unsigned difference = offered.size() != token.size();
  for (size_t i = 0; i < offered.size(); ++i) difference = difference | (offered[i] ^ token[i % token.size()]);
  return !difference;
}

}  // namespace

const Refusal* Gate::admit(void* call, const char* method, const char* authorization, size_t size) {
  const Lane lane = lane_of(method);
  const std::lock_guard lock(mutex_);
  const Refusal* const refusal = refusal_of(lane, {authorization, size});
  if (refusal) {
    ++failures_[{method, refusal->code}];
    return refusal;
  }
  places_[call] = {method, lane, Clock::now()};
  ++admitted_[lane];
  return nullptr;
}

const Refusal* Gate::refusal_of(Lane lane, std::string_view authorization) const {
  if (!token_.empty() && !has_token(authorization, token_)) return &kNoToken;
  if (lane == kStreams && !takes_streams_) return &kStopping;
  if (admitted_[lane] >= limit_) return &kBusy;
  return nullptr;
}

void Gate::set_waiting(void* call, bool for_client) {
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(call);
  if (found != places_.end()) found->second.waiting_since = for_client ? std::optional(Clock::now()) : std::nullopt;
}

void Gate::release(void* call, int code) {
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(call);
  if (found == places_.end()) return;
  const Place& place = found->second;
  --admitted_[place.lane];
  if (code != kOk) ++failures_[{place.method, code}];
  places_.erase(found);
}

size_t Gate::scoring_calls() {
  const std::lock_guard lock(mutex_);
  return admitted_[kRequests] + admitted_[kStreams];
}

void Gate::for_each_overdue(double seconds, Visit visit, void* context) {
  const std::chrono::duration<double> patience(seconds);
  const std::lock_guard lock(mutex_);
  for (const auto& [call, place] : places_) {
    const bool has_stalled = place.waiting_since && Clock::now() - *place.waiting_since > patience;
    const bool is_overdue = place.lane == kStreams ? !takes_streams_ : has_stalled;
    if (is_overdue) visit(call, context);
  }
}

void Gate::close_to_streams() {
  const std::lock_guard lock(mutex_);
  takes_streams_ = false;
}

std::vector<size_t> Gate::admitted() {
  const std::lock_guard lock(mutex_);
  return admitted_;
}

Gate::Failures Gate::failures() {
  const std::lock_guard lock(mutex_);
  return failures_;
}

}  // namespace morphlm
