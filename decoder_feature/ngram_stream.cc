#include "ngram_stream.h"

#include <grpc/byte_buffer_reader.h>

namespace morphlm {

NgramStream::NgramStream(Connection& connection) : NgramStream(connection, connection.channels_.current()) {}

// These operations start with the first request.
NgramStream::NgramStream(Connection& connection, const Route& route)
    : timeout_(connection.timeout_),
      authorization_(connection.authorization(route)),
      stub_(route.channel),
      call_(stub_.PrepareCall(&context_, "/morphlm.v1.LanguageModel/StreamNgrams", &queue_)) {
  token_.key = grpc_slice_from_static_string("authorization");
  token_.value = grpc_slice_from_static_string(authorization_.c_str());
  auto& headers = add(GRPC_OP_SEND_INITIAL_METADATA).data.send_initial_metadata;
  headers.count = !authorization_.empty();
  headers.metadata = &token_;
  add(GRPC_OP_RECV_INITIAL_METADATA).data.recv_initial_metadata.recv_initial_metadata = &headers_;
}

// A stream that ends in good order is not counted as a failure by the server.
NgramStream::~NgramStream() {
  grpc_metadata_array trailers{};
  grpc_status_code code;
  grpc_slice message = grpc_empty_slice();
  if (pending_) open_ = await() && answer_;
  if (open_) {
    add(GRPC_OP_SEND_CLOSE_FROM_CLIENT);
  } else {
    grpc_call_cancel(context_.c_call(), nullptr);
  }
  auto& status = add(GRPC_OP_RECV_STATUS_ON_CLIENT).data.recv_status_on_client;
  status.trailing_metadata = &trailers;
  status.status = &code;
  status.status_details = &message;
  start();
  await();
  grpc_slice_unref(message);
  grpc_metadata_array_destroy(&trailers);
  grpc_metadata_array_destroy(&headers_);
  grpc_byte_buffer_destroy(request_);
  grpc_byte_buffer_destroy(answer_);
}

void NgramStream::send(const std::string& request) {
  if (!open_) return;
  grpc_slice bytes = grpc_slice_from_copied_buffer(request.data(), request.size());
  grpc_byte_buffer_destroy(request_);
  request_ = grpc_raw_byte_buffer_create(&bytes, 1);
  grpc_slice_unref(bytes);
  grpc_byte_buffer_destroy(answer_);
  answer_ = nullptr;
  add(GRPC_OP_SEND_MESSAGE).data.send_message.send_message = request_;
  add(GRPC_OP_RECV_MESSAGE).data.recv_message.recv_message = &answer_;
  start();
}

bool NgramStream::receive(v1::NgramScores& answer) {
  grpc_byte_buffer_reader reader;
  open_ = await() && answer_ && grpc_byte_buffer_reader_init(&reader, answer_);
  if (!open_) return false;
  const grpc_slice bytes = grpc_byte_buffer_reader_readall(&reader);
  grpc_byte_buffer_reader_destroy(&reader);
  open_ = answer.ParseFromArray(GRPC_SLICE_START_PTR(bytes), GRPC_SLICE_LENGTH(bytes));
  grpc_slice_unref(bytes);
  return open_;
}

grpc_op& NgramStream::add(grpc_op_type type) {
  grpc_op& operation = batch_[operations_];
  ++operations_;
  operation = {};
  operation.op = type;
  return operation;
}

void NgramStream::start() {
  pending_ = grpc_call_start_batch(context_.c_call(), batch_, operations_, this, nullptr) == GRPC_CALL_OK;
  operations_ = 0;
}

// Whether a batch was pending, and succeeded in time. In any case none is afterwards.
bool NgramStream::await() {
  if (!pending_) return false;
  pending_ = false;
  const gpr_timespec limit = gpr_time_from_millis(timeout_.count(), GPR_TIMESPAN);
  const grpc_event event = grpc_completion_queue_next(queue_.cq(), gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), limit), nullptr);
  if (event.type == GRPC_OP_COMPLETE) return event.success;
  grpc_call_cancel(context_.c_call(), nullptr);
  grpc_completion_queue_next(queue_.cq(), gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);
  return false;
}

}  // namespace morphlm
