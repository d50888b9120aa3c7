// Calls to a server, with the deadlines, retries and credentials of proto/. Failures throw std::runtime_error.
// morphlm.client does the same in Python, and tests/decoders/test_clients.py holds both to one table.
#pragma once

#include <grpcpp/client_context.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "address.h"
#include "channels.h"
#include "morphlm/v1/language_model.grpc.pb.h"

namespace morphlm {

// Shared by all threads.
class Connection {
 public:
  using Stub = v1::LanguageModel::Stub;
  using Clock = std::chrono::system_clock;

  explicit Connection(std::string address);

  // Repeats `attempt` while the server is busy, or for a while if it is down, but never past the timeout.
  void call(const std::function<grpc::Status(Stub&, grpc::ClientContext&)>& attempt);

  const std::string& model() const { return address_.model; }
  [[noreturn]] void fail(const std::string& reason) const;

 private:
  friend class NgramStream;

  // The header's value. Empty if there is no token, or if others could read it on `route`.
  std::string authorization(const Route& route) const;
  std::string explain(const grpc::Status& status, const Route& route) const;

  const std::string name_;
  const Address address_;
  const std::string token_;
  const std::chrono::milliseconds timeout_;
  Channels channels_;
  std::atomic<bool> has_answered_ = false;
};

}  // namespace morphlm
