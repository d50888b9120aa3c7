// A gRPC server that scores through a Shortcut, and queues every other request for Python.
//
// It uses gRPC's C interface, which compiles in a moment and needs no generated code. One thread, the poller, takes all
// of gRPC's events. It scores a request itself where waking another thread would cost more than it gains.
#pragma once

#include <grpc/grpc.h>

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <unordered_set>
#include <vector>

#include "gate.h"
#include "queue.h"
#include "shortcut.h"

namespace morphlm {

struct Method {
  // A Lane, or one of the two that pass no gate, as morphlm_server/native_front.py numbers them.
  enum Kind { kStream = kStreamLane, kCheck = kLanes, kWatch };

  Method(std::string path, Kind kind) : path(std::move(path)), name(this->path, this->path.rfind('/') + 1), kind(kind) {}

  bool is_guarded() const { return kind < kCheck; }
  Lane lane() const { return static_cast<Lane>(kind); }  // if it is guarded

  const std::string path, name;
  const Kind kind;
  mutable std::atomic<uint64_t> failures[GRPC_STATUS_UNAUTHENTICATED + 1] = {};  // by code, of those that Python never saw
};

class Front {
 public:
  Front(const Shortcut& shortcut, std::string token, size_t limit, const std::vector<grpc_arg>& options);

  // Only if it never started, or has stopped.
  ~Front();

  void add(std::string path, Method::Kind kind) { methods_.emplace_back(std::move(path), kind); }
  const Method* find(std::string_view path) const;

  // The port, or 0 on failure. `key` and `certificate` are PEM, or null for plain text.
  int listen(const char* target, const char* key, const char* certificate);
  void start(size_t scorers);

  // Takes no more calls, and ends those that are open for as long as the client likes.
  void stop();
  void cancel_calls() { grpc_server_cancel_all_calls(server_); }
  bool has_stopped(double wait_seconds);

  // For Call. Each `await` is followed by one `forget`.
  void await(grpc_call** call, grpc_call_details* details, grpc_metadata_array* metadata, void* tag);
  void forget() { --calls_; }
  void assign(Call& call);
  bool park(Call* watch);    // false if the server is stopping
  bool unpark(Call* watch);  // false if it was not parked

  const Shortcut shortcut;
  Gate gate;
  Queue for_python;

 private:
  void poll();

  std::list<Method> methods_;
  grpc_completion_queue* events_;
  grpc_server* server_;
  Queue for_scorers_;
  std::vector<std::thread> threads_;
  size_t calls_ = 0;  // only the poller's

  std::mutex mutex_;
  std::unordered_set<Call*> watches_;
  bool stopping_ = false, stopped_ = false;
  std::condition_variable on_stopped_;
};

}  // namespace morphlm
