// Scratch memory that starts a cache line, so that no vector load spans two.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace morphlm {

template <class T>
struct LineAllocator {
  using value_type = T;
  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), std::align_val_t{64})); }
  void deallocate(T* values, size_t) { operator delete(values, std::align_val_t{64}); }
  bool operator==(LineAllocator) const { return true; }
  bool operator!=(LineAllocator) const { return false; }
};

using Buffer = std::vector<float, LineAllocator<float>>;

inline void make_room(Buffer& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
}

}  // namespace morphlm
