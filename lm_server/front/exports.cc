// What morphlm_server/native_front.py calls through ctypes. front.h and call.h have the contracts.
#include <vector>

#include "call.h"
#include "front.h"

using namespace morphlm;

#pragma GCC visibility push(default)
extern "C" {

Front* front_new(GateInterface* gate, FastPathInterface* fast_path, size_t count, char** names, const int* values) {
  std::vector<grpc_arg> options(count);
  for (size_t i = 0; i < count; ++i) {
    options[i].type = GRPC_ARG_INTEGER;
    options[i].key = names[i];
    options[i].value.integer = values[i];
  }
  return new Front(*gate, *fast_path, {count, options.data()});
}

void front_delete(Front* front) { delete front; }
void front_add_method(Front* front, const char* path, const char* name, Method::Kind kind) { front->add({path, name, kind}); }
int front_listen(Front* front, const char* target, const char* key, const char* cert) { return front->listen(target, key, cert); }
void front_start(Front* front, size_t scorers) { front->start(scorers); }
void front_stop(Front* front) { front->stop(); }
void front_cancel_overdue(Front* front, double seconds) { front->cancel_overdue(seconds); }
void front_cancel_all(Front* front) { front->cancel_all(); }

struct PythonRequest {
  const char* path;
  const char* bytes;  // null if the client has sent no request
  size_t size;
  double waited;
};

// Waits for a request that Python has to answer. Null once the front has stopped.
Call* front_next(Front* front, PythonRequest* request) {
  Call* const call = front->for_python.pop();
  if (call) *request = {call->method().path.c_str(), call->request().data(), call->request().size(), call->waited()};
  return call;
}

void call_reply(Call* call, const char* answer, size_t size) { call->reply({answer, size}); }
bool call_send_chunk(Call* call, const char* chunk, size_t size) { return call->send_chunk({chunk, size}); }
void call_finish(Call* call, grpc_status_code code, const char* message) { call->finish(code, message); }

}  // extern "C"
#pragma GCC visibility pop
