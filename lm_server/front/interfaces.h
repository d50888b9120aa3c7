// What the native front asks of the gate and of the fast path, which are compiled into the Python package.
// The two sides may have been built with different standard libraries, so no type of those passes between them.
#pragma once

#include <cstddef>

namespace morphlm {

// The status of a call that is not admitted.
struct Refusal {
  int code;  // gRPC's
  const char* message;
  const char* trailer_key = nullptr;  // of an entry for the trailing metadata, if there is one
  const char* trailer_value = nullptr;
};

// A `call` is any address by which a front knows it. One that is not admitted is ignored.
class GateInterface {
 public:
  using Visit = void (*)(void* call, void* context);

  // Null if the call is admitted, and then waits for its client's request. `authorization` is the value of that header.
  virtual const Refusal* admit(void* call, const char* method, const char* authorization, size_t size) = 0;

  // Whether the call waits for its client to send or to read.
  virtual void set_waiting(void* call, bool for_client) = 0;

  // Frees the call's place, and counts a status `code` other than OK as a failure.
  virtual void release(void* call, int code) = 0;

  // The admitted calls that may ask for scores: requests and streams.
  virtual size_t scoring_calls() = 0;

  // The calls that the front should cancel: those that have waited `seconds` for their client, and the streams of a
  // server that is stopping. The gate is locked meanwhile, so none is released and `visit` must not call the gate.
  virtual void for_each_overdue(double seconds, Visit visit, void* context) = 0;

 protected:
  ~GateInterface() = default;
};

class FastPathInterface {
 public:
  using Reply = void (*)(void* call, const char* answer, size_t size);

  // Hands the answer to `reply`, or returns false if Python has to answer. The request arrived `waited` seconds ago.
  virtual bool answer(const char* method, const char* request, size_t size, double waited, Reply reply, void* call) = 0;

 protected:
  ~FastPathInterface() = default;
};

}  // namespace morphlm
