// Floats by 64-bit key: whole scores, or the log Z of wide softmaxes. Its size is fixed, and any number of threads and
// models may share it without locks.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

#include "core/file/pages.h"

namespace morphlm {

class FloatCache {
 public:
  static constexpr size_t kDefaultBytes = size_t{4} << 20;

  explicit FloatCache(size_t bytes = kDefaultBytes)
      : size_(std::clamp<size_t>(bytes / sizeof(Slot), 1, UINT32_MAX)), pages_(zeroed_pages(this->bytes())) {}

  bool find(uint64_t key, float& value) const {
    const Slot& slot = slot_of(key);
    const uint64_t payload = slot.payload.load(std::memory_order_relaxed);
    if ((slot.seal.load(std::memory_order_relaxed) ^ payload) != key) return false;
    const auto bits = static_cast<uint32_t>(payload);
    std::memcpy(&value, &bits, sizeof value);
    return true;
  }

  // Replaces whatever shared the key's slot.
  void insert(uint64_t key, float value) {
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    Slot& slot = slot_of(key);
    slot.payload.store(bits, std::memory_order_relaxed);
    slot.seal.store(key ^ bits, std::memory_order_relaxed);
  }

  void prefetch(uint64_t key) const { __builtin_prefetch(&slot_of(key)); }
  size_t bytes() const { return size_ * sizeof(Slot); }

  // As scorers report them. They have a cache line to themselves, as every lookup reads `pages_`.
  alignas(64) std::atomic<uint64_t> hits = 0;
  std::atomic<uint64_t> misses = 0;

 private:
  // The seal is key ^ payload: a slot that two threads wrote at once matches neither key, and is a miss.
  struct Slot {
    std::atomic<uint64_t> seal, payload;
  };

  Slot& slot_of(uint64_t key) const { return reinterpret_cast<Slot*>(pages_.get())[(key >> 32) * size_ >> 32]; }

  alignas(64) const size_t size_;
  const Pages pages_;  // a short job touches few of them
};

}  // namespace morphlm
