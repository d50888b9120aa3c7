// A gRPC server that asks the gate about each call, offers its requests to the fast path, and queues the rest for Python.
//
// It uses gRPC's C interface, which compiles in a moment and needs no generated code. One thread, the poller, takes all
// of gRPC's events. It scores a request itself where waking another thread would cost more than it gains.
#pragma once

#include <grpc/grpc.h>

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_set>
#include <vector>

#include "interfaces.h"
#include "queue.h"

namespace morphlm {

struct Method {
  enum Kind { kUnary, kDownload, kStream, kHealthCheck, kHealthWatch };  // as `Kind` of morphlm_server/dispatch.py

  bool is_gated() const { return kind != kHealthCheck && kind != kHealthWatch; }

  std::string path, name;
  Kind kind;
};

class Front {
 public:
  Front(GateInterface& gate, FastPathInterface& fast_path, const grpc_channel_args& options);

  // Only if it never started, or has stopped.
  ~Front();

  void add(const Method& method) { methods_.push_back(method); }  // before `start`
  const Method* find(std::string_view path) const;

  // The port, or 0 on failure. `key` and `certificate` are PEM, or null for plain text.
  int listen(const char* target, const char* key, const char* certificate);
  void start(size_t scorers);

  // Takes no more calls, and ends the watches of its health. `for_python` closes when the last call has ended.
  void stop();
  void cancel_overdue(double seconds);
  void cancel_all() { grpc_server_cancel_all_calls(server_); }

  // For Call. Each `await_call` is followed by one `forget_call`.
  void await_call(grpc_call** call, grpc_call_details* details, grpc_metadata_array* metadata, void* tag);
  void forget_call() { --calls_; }
  void schedule(Call& call);
  bool add_watch(Call* watch);     // false if the server is stopping
  bool remove_watch(Call* watch);  // false if it was not there

  GateInterface& gate;
  FastPathInterface& fast_path;
  Queue for_python;

 private:
  void poll();
  grpc_event next_event();
  void score_queued();

  std::vector<Method> methods_;
  grpc_completion_queue* events_;
  grpc_server* server_;
  Queue for_scorers_;
  std::vector<std::thread> threads_;
  size_t calls_ = 0;  // this and the next are only the poller's
  std::chrono::steady_clock::time_point awake_until_;

  std::mutex mutex_;
  std::unordered_set<Call*> watches_;
  bool stopping_ = false;
};

}  // namespace morphlm
