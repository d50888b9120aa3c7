// The quick way to ask a server for n-grams, for one thread. One request may be under way while that does other work.
//
// gRPC's C++ interface starts a read and a write apart, and the read then sends a packet of its own to widen the
// stream's window. So only the call is made there, and its operations go in batches of the C interface.
#pragma once

#include <grpc/grpc.h>
#include <grpcpp/generic/generic_stub.h>

#include <chrono>
#include <memory>
#include <string>

#include "connection.h"

namespace morphlm {

class NgramStream {
 public:
  explicit NgramStream(Connection& connection);
  ~NgramStream();

  // `request` is an encoded NgramsRequest.
  void send(const std::string& request);

  // Waits for the answer to the last `send`. False if the stream has ended, which makes it useless.
  bool receive(v1::NgramScores& answer);

 private:
  NgramStream(Connection& connection, const Route& route);

  grpc_op& add(grpc_op_type type);
  void start();
  bool await();

  const std::chrono::milliseconds timeout_;
  const std::string authorization_;
  grpc::GenericStub stub_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;

  grpc_op batch_[4] = {};
  size_t operations_ = 0;
  bool pending_ = false, open_ = true;

  // What gRPC reads and writes during a batch.
  grpc_metadata token_{};
  grpc_metadata_array headers_{};
  grpc_byte_buffer *request_ = nullptr, *answer_ = nullptr;
};

}  // namespace morphlm
