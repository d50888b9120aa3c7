// The gRPC channel to wherever an address leads at present. Failures throw std::runtime_error.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/security/credentials.h>

#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "address.h"

namespace morphlm {

struct Route {
  std::shared_ptr<grpc::Channel> channel;  // null if no host has ever been known
  bool is_confidential = false;
};

// Shared by all threads. gRPC looks a name up again only when a connection breaks, and so would never find an added
// replica. Hence names are looked up here, and a change of their addresses opens a new channel.
class Channels {
 public:
  explicit Channels(const Address& address);
  ~Channels();

  // After a failed call, a lookup is due sooner.
  Route current(bool after_failure = false);

  // Why the server cannot be reached, given what gRPC said.
  std::string cause(std::string details);

 private:
  std::shared_ptr<grpc::Channel> open(const std::vector<std::string>& peers) const;
  void poll_between_calls();

  const Address& address_;
  const std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::mutex mutex_;
  std::vector<std::string> peers_;
  Route route_;
  std::chrono::steady_clock::time_point looked_up_;
  std::promise<void> closing_;
  const std::future<void> closed_ = closing_.get_future();
  std::thread poller_;
};

}  // namespace morphlm
