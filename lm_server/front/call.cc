#include "call.h"

#include <grpc/byte_buffer_reader.h>

#include <cstdlib>
#include <utility>

#include "front.h"

namespace morphlm {
namespace {

// Older clients know a busy server by these very words.
constexpr char kBusy[] = "the server is at its limit of concurrent requests";
constexpr std::string_view kNotServing = "\x08\x02";  // a HealthCheckResponse

}  // namespace

// Operations that start together, and so share one write to the socket and one event.
class Call::Batch {
 public:
  explicit Batch(Call& call) : call_(call) {}

  grpc_op& add(grpc_op_type type) {
    ops_[count_].op = type;
    return ops_[count_++];
  }

  Batch& greet() {
    if (!std::exchange(call_.greeted_, true)) add(GRPC_OP_SEND_INITIAL_METADATA);
    return *this;
  }

  Batch& send(std::string_view answer) {
    grpc_slice slice = grpc_slice_from_copied_buffer(answer.data(), answer.size());
    grpc_byte_buffer_destroy(std::exchange(call_.outgoing_, grpc_raw_byte_buffer_create(&slice, 1)));
    grpc_slice_unref(slice);
    greet().add(GRPC_OP_SEND_MESSAGE).data.send_message.send_message = call_.outgoing_;
    return *this;
  }

  Batch& receive() {
    grpc_slice_unref(std::exchange(call_.request_, grpc_empty_slice()));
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
    if (grpc_call_start_batch(call, ops_, count_, &step, nullptr) != GRPC_CALL_OK) std::abort();
    grpc_call_unref(call);
  }

 private:
  Call& call_;
  grpc_op ops_[3] = {};
  size_t count_ = 0;
};

Call::Call(Front& front) : front_(front) {
  grpc_call_details_init(&details_);
  grpc_metadata_array_init(&metadata_);
  front.await(&call_, &details_, &metadata_, &step_);
}

Call::~Call() {
  grpc_byte_buffer_destroy(incoming_);
  grpc_byte_buffer_destroy(outgoing_);
  grpc_slice_unref(request_);
  grpc_slice_unref(message_);
  grpc_metadata_array_destroy(&metadata_);
  grpc_call_details_destroy(&details_);
  if (call_) grpc_call_unref(call_);
  front_.forget();
}

std::string_view Call::request() const { return view_of(request_); }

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
  if (method_->is_guarded()) {
    switch (front_.gate.admit(call_, metadata_, method_->lane())) {
      case Gate::kStranger:
        return fail(GRPC_STATUS_UNAUTHENTICATED, "expected the token, as `authorization: Bearer TOKEN`");
      case Gate::kStopping:
        return fail(GRPC_STATUS_UNAVAILABLE, "the server is stopping");
      case Gate::kBusy:
        busy_ = true;
        return fail(GRPC_STATUS_UNAVAILABLE, kBusy);
      case Gate::kAdmitted:
        admitted_ = true;
    }
  }
  Batch(*this).receive().start(&Call::on_request);
}

void Call::on_request(bool succeeded) {
  if (!succeeded) return fail(GRPC_STATUS_CANCELLED, "cancelled");  // or gRPC refused the message for its size
  if (!incoming_) {
    if (method_->kind == Method::kStream) return finish(GRPC_STATUS_OK);
    return fail(GRPC_STATUS_INVALID_ARGUMENT, "expected a request");
  }
  arrived_ = std::chrono::steady_clock::now();
  if (admitted_) front_.gate.set_waiting(call_, method_->lane(), false);
  grpc_byte_buffer_reader reader;
  if (!grpc_byte_buffer_reader_init(&reader, incoming_)) return fail(GRPC_STATUS_INTERNAL, "the request is unreadable");
  request_ = grpc_byte_buffer_reader_readall(&reader);
  grpc_byte_buffer_reader_destroy(&reader);
  grpc_byte_buffer_destroy(std::exchange(incoming_, nullptr));
  front_.assign(*this);
}

void Call::score() {
  const Shortcut& shortcut = front_.shortcut;
  const auto put = [](void* call, const char* answer, size_t size) { static_cast<Call*>(call)->reply({answer, size}); };
  if (!shortcut.answer(shortcut.self, method_->name.c_str(), request().data(), request().size(), waited(), put, this)) {
    front_.for_python.push(this);
  }
}

void Call::reply(std::string_view answer) {
  Batch batch(*this);
  batch.send(answer);
  switch (method_->kind) {
    case Method::kStream:
      return batch.receive().start(&Call::on_request);
    case Method::kWatch:
      return batch.start(&Call::on_watching);
    default:
      return end(batch, GRPC_STATUS_OK, {});
  }
}

bool Call::send(std::string_view answer) {
  std::future<bool> sent = (sent_ = new std::promise<bool>)->get_future();
  front_.gate.set_waiting(call_, method_->lane(), true);
  Batch(*this).send(answer).start(&Call::on_sent);
  const bool succeeded = sent.get();
  front_.gate.set_waiting(call_, method_->lane(), false);
  return succeeded;
}

void Call::on_sent(bool succeeded) { std::unique_ptr<std::promise<bool>>(sent_)->set_value(succeeded); }

void Call::on_watching(bool succeeded) {
  if (!succeeded || closed_) return release();
  if (!front_.park(this)) say_not_serving();
}

void Call::say_not_serving() { end(Batch(*this).send(kNotServing), GRPC_STATUS_OK, {}); }

void Call::fail(grpc_status_code code, std::string_view message) {
  if (method_->is_guarded()) ++method_->failures[code];
  finish(code, message);
}

void Call::finish(grpc_status_code code, std::string_view message) { end(Batch(*this).greet(), code, message); }

// A client that has its status may call again at once, so its place is free before that.
void Call::end(Batch& batch, grpc_status_code code, std::string_view message) {
  if (admitted_) front_.gate.release(call_, method_->lane());
  auto& status = batch.add(GRPC_OP_SEND_STATUS_FROM_SERVER).data.send_status_from_server;
  status.status = code;
  if (!message.empty()) {
    message_ = grpc_slice_from_copied_buffer(message.data(), message.size());
    status.status_details = &message_;
  }
  if (busy_) {
    reason_.key = grpc_slice_from_static_string("morphlm-reason");
    reason_.value = grpc_slice_from_static_string("busy");
    status.trailing_metadata = &reason_;
    status.trailing_metadata_count = 1;
  }
  batch.start(&Call::release);
}

void Call::on_close(bool) {
  closed_ = true;
  if (method_ && method_->kind == Method::kWatch && front_.unpark(this)) --holders_;
  release();
}

void Call::release(bool) {
  if (!--holders_) delete this;
}

}  // namespace morphlm
