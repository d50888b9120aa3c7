// One call of a client, from its arrival to its status.
//
// A call belongs to one thread at a time: the poller, a scorer or one of Python's. That thread passes it on by a queue
// or by starting a batch of gRPC's operations, and must not touch it afterwards. The call deletes itself.
#pragma once

#include <grpc/grpc.h>

#include <chrono>
#include <future>
#include <optional>
#include <string_view>

namespace morphlm {

class Front;
struct Method;
struct Refusal;

class Call {
 public:
  // The tag of a batch.
  struct Step {
    Call* call;
    void (Call::*then)(bool succeeded);
  };

  // Waits for the next client.
  explicit Call(Front& front);

  const Method& method() const { return *method_; }
  std::string_view request() const;  // with null data if the client has sent none
  double waited() const;  // seconds since the request arrived

  // Answers by the fast path, or else queues the call for Python.
  void score();

  // The only answer to the request.
  void reply(std::string_view answer);

  // It waits until the chunk is sent, and keeps the call. False if the client has gone or stalled.
  bool send_chunk(std::string_view chunk);

  void finish(grpc_status_code code, std::string_view message = {});

  // Ends a watch of the server's health that `Front::add_watch` has kept.
  void say_not_serving();

  // For any thread, as long as the gate has not released the call.
  void cancel() { grpc_call_cancel(call_, nullptr); }

 private:
  class Batch;

  ~Call();

  void on_arrival(bool succeeded);
  void on_request(bool succeeded);
  void on_sent(bool succeeded);
  void on_watching(bool succeeded);
  void on_close(bool);
  void release(bool = true);

  std::string_view authorization() const;
  void refuse(const Refusal& refusal);
  void end(Batch& batch, grpc_status_code code, std::string_view message);

  Front& front_;
  const Method* method_ = nullptr;
  grpc_call* call_ = nullptr;
  grpc_call_details details_;
  grpc_metadata_array metadata_;
  Step step_{this, &Call::on_arrival}, close_{this, &Call::on_close};
  int holders_ = 1;  // this and the next are only the poller's
  bool closed_ = false;
  bool sent_headers_ = false;

  // What gRPC reads and writes during a batch.
  grpc_byte_buffer *incoming_ = nullptr, *outgoing_ = nullptr;
  grpc_slice message_ = grpc_empty_slice();
  grpc_metadata trailer_{};
  int cancelled_ = 0;

  std::optional<grpc_slice> request_;
  std::chrono::steady_clock::time_point arrived_;
  std::optional<std::promise<bool>> sent_;  // only a download pays for one
};

}  // namespace morphlm
