// How the front reaches the scorer that the Python package has loaded. Different compilers may have built the two, so
// only C's types pass between them.
#pragma once

#include <cstddef>

namespace morphlm {

struct Shortcut {
  using Put = void (*)(void* place, const char* answer, size_t size);

  void* self;

  // Hands the answer to `put`, or returns false if Python has to answer. The request arrived `waited` seconds ago.
  bool (*answer)(void* self, const char* method, const char* request, size_t size, double waited, Put put, void* place);
};

}  // namespace morphlm
