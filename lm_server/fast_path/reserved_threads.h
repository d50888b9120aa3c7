// Lets a large request use the cores that the server's other requests leave idle.
#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

namespace morphlm {

// For as long as it lives: the caller's own thread, and one for each idle core, up to `wanted` in all.
class ReservedThreads {
 public:
  ReservedThreads(size_t cores, size_t wanted) {
    const std::lock_guard lock(mutex_);
    const size_t idle = cores - std::min(busy_, cores);
    count_ = std::max<size_t>(std::min(wanted, idle), 1);
    busy_ += count_;
  }
  ReservedThreads(const ReservedThreads&) = delete;

  ~ReservedThreads() {
    const std::lock_guard lock(mutex_);
    busy_ -= count_;
  }

  size_t count() const { return count_; }

 private:
  static inline std::mutex mutex_;
  static inline size_t busy_ = 0;
  size_t count_;
};

}  // namespace morphlm
