// What morphlm_server/native_front.py calls through ctypes. front.h and call.h have the contracts.
#include <vector>

#include "call.h"
#include "front.h"

using morphlm::Call;
using morphlm::Front;

#pragma GCC visibility push(default)
extern "C" {

Front* front_new(const morphlm::Shortcut* shortcut, const char* token, size_t limit, size_t options, char** names,
                 const int* values) {
  std::vector<grpc_arg> arguments(options);
  for (size_t i = 0; i < options; ++i) {
    arguments[i].type = GRPC_ARG_INTEGER;
    arguments[i].key = names[i];
    arguments[i].value.integer = values[i];
  }
  return new Front(*shortcut, token, limit, arguments);
}

void front_delete(Front* front) { delete front; }
void front_add(Front* front, const char* path, int kind) { front->add(path, static_cast<morphlm::Method::Kind>(kind)); }
int front_listen(Front* front, const char* target, const char* key, const char* cert) { return front->listen(target, key, cert); }
void front_start(Front* front, size_t scorers) { front->start(scorers); }
void front_stop(Front* front) { front->stop(); }
void front_cancel_calls(Front* front) { front->cancel_calls(); }
bool front_has_stopped(Front* front, double wait_seconds) { return front->has_stopped(wait_seconds); }
size_t front_admitted(Front* front, int lane) { return front->gate.admitted(static_cast<morphlm::Lane>(lane)); }
void front_end_stalled(Front* front, double seconds) { front->gate.end_stalled(seconds); }
uint64_t front_failures(Front* front, const char* path, int code) { return front->find(path)->failures[code]; }

struct Request {
  const char *path, *bytes;
  size_t size;
  double waited;
};

// Waits for a request that Python has to answer. Null once the front has stopped.
Call* front_next(Front* front, Request* request) {
  Call* const call = front->for_python.pop();
  if (call) *request = {call->method().path.c_str(), call->request().data(), call->request().size(), call->waited()};
  return call;
}

void call_reply(Call* call, const char* answer, size_t size) { call->reply({answer, size}); }
bool call_send(Call* call, const char* answer, size_t size) { return call->send({answer, size}); }
void call_finish(Call* call, int code, const char* message) { call->finish(static_cast<grpc_status_code>(code), message); }

}  // extern "C"
#pragma GCC visibility pop
