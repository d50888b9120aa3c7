#include "front.h"

#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)  // where later versions declare the credentials
#include <grpc/credentials.h>
#endif

#include <chrono>
#include <cstdlib>

#include "call.h"

namespace morphlm {
namespace {

// Bytes of a request that the poller scores itself: always, and if no other client could be kept waiting. The first is
// about ten n-grams, and the second some milliseconds of sentences.
constexpr size_t kTiny = 400, kSmall = 32 << 10;

// How long the poller stays awake for a lone stream's next request. A decoder's mostly comes sooner.
constexpr std::chrono::microseconds kAwake(300);

}  // namespace

Front::Front(GateInterface& gate, FastPathInterface& fast_path, const grpc_channel_args& options)
    : gate(gate), fast_path(fast_path) {
  grpc_init();
  events_ = grpc_completion_queue_create_for_next(nullptr);
  server_ = grpc_server_create(&options, nullptr);
  grpc_server_register_completion_queue(server_, events_, nullptr);
}

Front::~Front() {
  for (std::thread& thread : threads_) thread.join();
  grpc_server_destroy(server_);
  grpc_completion_queue_destroy(events_);
}

const Method* Front::find(std::string_view path) const {
  for (const Method& method : methods_) {
    if (method.path == path) return &method;
  }
  return nullptr;
}

int Front::listen(const char* target, const char* key, const char* certificate) {
  grpc_ssl_pem_key_cert_pair pair{key, certificate};
  grpc_server_credentials* const credentials =
      key ? grpc_ssl_server_credentials_create(nullptr, &pair, 1, 0, nullptr) : grpc_insecure_server_credentials_create();
  const int port = grpc_server_add_http2_port(server_, target, credentials);
  grpc_server_credentials_release(credentials);
  return port;
}

void Front::start(size_t scorers) {
  grpc_server_start(server_);
  new Call(*this);
  threads_.emplace_back(&Front::poll, this);
  for (size_t i = 0; i < scorers; ++i) threads_.emplace_back(&Front::score_queued, this);
}

void Front::poll() {
  for (bool shut_down = false; !shut_down || calls_;) {
    const grpc_event event = next_event();
    if (event.tag == this) {
      shut_down = true;
    } else {
      const auto [call, then] = *static_cast<Call::Step*>(event.tag);
      (call->*then)(event.success);
    }
  }
  for_scorers_.close();
  for_python.close();
}

// To be woken costs more than a small request does. While it stays awake, any other thread may have the core.
grpc_event Front::next_event() {
  while (std::chrono::steady_clock::now() < awake_until_) {
    const grpc_event event = grpc_completion_queue_next(events_, gpr_inf_past(GPR_CLOCK_MONOTONIC), nullptr);
    if (event.type != GRPC_QUEUE_TIMEOUT) return event;
    std::this_thread::yield();
  }
  return grpc_completion_queue_next(events_, gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);
}

void Front::score_queued() {
  for (Call* call = for_scorers_.pop(); call; call = for_scorers_.pop()) call->score();
}

void Front::await_call(grpc_call** call, grpc_call_details* details, grpc_metadata_array* metadata, void* tag) {
  ++calls_;
  if (grpc_server_request_call(server_, call, details, metadata, events_, events_, tag) != GRPC_CALL_OK) std::abort();
}

void Front::schedule(Call& call) {
  const size_t size = call.request().size();
  const bool is_alone = gate.scoring_calls() == 1, is_stream = call.method().kind == Method::kStream;
  if (size > (is_alone ? kSmall : kTiny)) return for_scorers_.push(&call);
  call.score();
  if (is_alone && is_stream) awake_until_ = std::chrono::steady_clock::now() + kAwake;
}

bool Front::add_watch(Call* watch) {
  const std::lock_guard lock(mutex_);
  if (!stopping_) watches_.insert(watch);
  return !stopping_;
}

bool Front::remove_watch(Call* watch) {
  const std::lock_guard lock(mutex_);
  return watches_.erase(watch);
}

void Front::stop() {
  grpc_server_shutdown_and_notify(server_, events_, this);
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for (Call* watch : watches_) watch->say_not_serving();
  watches_.clear();
}

void Front::cancel_overdue(double seconds) {
  const auto cancel = [](void* call, void*) { static_cast<Call*>(call)->cancel(); };
  gate.for_each_overdue(seconds, cancel, nullptr);
}

}  // namespace morphlm
