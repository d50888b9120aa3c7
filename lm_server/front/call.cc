#include "call.h"

#include <grpc/byte_buffer_reader.h>

#include <cstdlib>
#include <utility>

#include "front.h"

namespace morphlm {
namespace {

constexpr std::string_view kNotServing = "\x08\x02";  // a HealthCheckResponse

std::string_view view_of(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

}  // namespace

// Operations that start together, and so share one write to the socket and one event.
class Call::Batch {
 public:
  explicit Batch(Call& call) : call_(call) {}

  grpc_op& add(grpc_op_type type) {
    grpc_op& operation = operations_[count_];
    ++count_;
    operation.op = type;
    return operation;
  }

  Batch& send_headers() {
    if (!call_.sent_headers_) add(GRPC_OP_SEND_INITIAL_METADATA);
    call_.sent_headers_ = true;
    return *this;
  }

  Batch& send(std::string_view answer) {
    grpc_slice slice = grpc_slice_from_copied_buffer(answer.data(), answer.size());
    grpc_byte_buffer_destroy(call_.outgoing_);
    call_.outgoing_ = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    send_headers();
    add(GRPC_OP_SEND_MESSAGE).data.send_message.send_message = call_.outgoing_;
    return *this;
  }

  Batch& receive() {
    if (call_.request_) grpc_slice_unref(*call_.request_);
    call_.request_.reset();
    add(GRPC_OP_RECV_MESSAGE).data.recv_message.recv_message = &call_.incoming_;
    return *this;
  }

  void start(void (Call::*then)(bool)) {
    call_.step_.then = then;
    start(call_.step_);
  }

  // gRPC refuses only a batch that breaks its rules. That of a cancelled call starts, and then fails.
  void start(Step& step) {
    grpc_call* const call = call_.call_;
    grpc_call_ref(call);  // the poller may delete the Call before this returns
    if (grpc_call_start_batch(call, operations_, count_, &step, nullptr) != GRPC_CALL_OK) std::abort();
    grpc_call_unref(call);
  }

 private:
  Call& call_;
  grpc_op operations_[3] = {};
  size_t count_ = 0;
};

Call::Call(Front& front) : front_(front) {
  grpc_call_details_init(&details_);
  grpc_metadata_array_init(&metadata_);
  front.await_call(&call_, &details_, &metadata_, &step_);
}

Call::~Call() {
  grpc_byte_buffer_destroy(incoming_);
  grpc_byte_buffer_destroy(outgoing_);
  if (request_) grpc_slice_unref(*request_);
  grpc_slice_unref(message_);
  grpc_metadata_array_destroy(&metadata_);
  grpc_call_details_destroy(&details_);
  if (call_) grpc_call_unref(call_);
  front_.forget_call();
}

std::string_view Call::request() const { return request_ ? view_of(*request_) : std::string_view(); }

double Call::waited() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - arrived_).count(); }

// The gate comes before any message is read.
void Call::on_arrival(bool succeeded) {
  if (!succeeded) return release();
  new Call(front_);
  ++holders_;
  Batch closing(*this);
  closing.add(GRPC_OP_RECV_CLOSE_ON_SERVER).data.recv_close_on_server.cancelled = &cancelled_;
  closing.start(close_);

  method_ = front_.find(view_of(details_.method));
  if (!method_) return finish(GRPC_STATUS_UNIMPLEMENTED, "Method not found!");
  if (method_->is_gated()) {
    const std::string_view offered = authorization();
    const Refusal* const refusal = front_.gate.admit(this, method_->name.c_str(), offered.data(), offered.size());
    if (refusal) return refuse(*refusal);
  }
  Batch(*this).receive().start(&Call::on_request);
}

std::string_view Call::authorization() const {
  std::string_view last;
  for (size_t i = 0; i < metadata_.count; ++i) {
    if (view_of(metadata_.metadata[i].key) == "authorization") last = view_of(metadata_.metadata[i].value);
  }
  return last;
}

void Call::refuse(const Refusal& refusal) {
  if (refusal.trailer_key) {
    trailer_.key = grpc_slice_from_static_string(refusal.trailer_key);
    trailer_.value = grpc_slice_from_static_string(refusal.trailer_value);
  }
  finish(static_cast<grpc_status_code>(refusal.code), refusal.message);
}

void Call::on_request(bool succeeded) {
  if (!succeeded) return finish(GRPC_STATUS_CANCELLED);  // or gRPC refused the message for its size
  if (!incoming_ && method_->kind == Method::kStream) return finish(GRPC_STATUS_OK);
  arrived_ = std::chrono::steady_clock::now();
  if (method_->kind != Method::kStream) front_.gate.set_waiting(this, false);  // a stream never stalls
  if (!incoming_) return front_.for_python.push(this);
  grpc_byte_buffer_reader reader;
  if (!grpc_byte_buffer_reader_init(&reader, incoming_)) return finish(GRPC_STATUS_INTERNAL, "the request is unreadable");
  request_ = grpc_byte_buffer_reader_readall(&reader);
  grpc_byte_buffer_reader_destroy(&reader);
  grpc_byte_buffer_destroy(incoming_);
  incoming_ = nullptr;
  front_.schedule(*this);
}

void Call::score() {
  const auto reply = [](void* call, const char* answer, size_t size) { static_cast<Call*>(call)->reply({answer, size}); };
  const bool answered = front_.fast_path.answer(method_->name.c_str(), request().data(), request().size(), waited(), reply, this);
  if (!answered) front_.for_python.push(this);
}

void Call::reply(std::string_view answer) {
  Batch batch(*this);
  batch.send(answer);
  switch (method_->kind) {
    case Method::kStream:
      return batch.receive().start(&Call::on_request);
    case Method::kHealthWatch:
      return batch.start(&Call::on_watching);
    default:
      return end(batch, GRPC_STATUS_OK, {});
  }
}

bool Call::send_chunk(std::string_view chunk) {
  sent_.emplace();
  std::future<bool> sent = sent_->get_future();
  front_.gate.set_waiting(this, true);
  Batch(*this).send(chunk).start(&Call::on_sent);
  const bool succeeded = sent.get();
  front_.gate.set_waiting(this, false);
  return succeeded;
}

void Call::on_sent(bool succeeded) {
  std::promise<bool> sent = std::move(*sent_);  // the sender may reuse the member before `set_value` returns
  sent.set_value(succeeded);
}

void Call::on_watching(bool succeeded) {
  if (!succeeded || closed_) return release();
  if (!front_.add_watch(this)) say_not_serving();
}

void Call::say_not_serving() { end(Batch(*this).send(kNotServing), GRPC_STATUS_OK, {}); }

void Call::finish(grpc_status_code code, std::string_view message) { end(Batch(*this).send_headers(), code, message); }

// A client that has its status may call again at once, so its place is free before that.
void Call::end(Batch& batch, grpc_status_code code, std::string_view message) {
  front_.gate.release(this, code);
  message_ = grpc_slice_from_copied_buffer(message.data(), message.size());
  auto& status = batch.add(GRPC_OP_SEND_STATUS_FROM_SERVER).data.send_status_from_server;
  status.status = code;
  status.status_details = message.empty() ? nullptr : &message_;
  status.trailing_metadata = &trailer_;
  status.trailing_metadata_count = view_of(trailer_.key).empty() ? 0 : 1;
  batch.start(&Call::release);
}

void Call::on_close(bool) {
  closed_ = true;
  const bool was_watching = method_ && method_->kind == Method::kHealthWatch && front_.remove_watch(this);
  if (was_watching) --holders_;
  release();
}

void Call::release(bool) {
  --holders_;
  if (!holders_) delete this;
}

}  // namespace morphlm
