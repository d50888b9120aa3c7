// Values by 64-bit hash, which stands for what was hashed. It only grows, until it is cleared.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace morphlm {

template <class Value>
class KeyTable {
 public:
  explicit KeyTable(size_t room = 0) {
    while (slots() < 2 * room) --shift_;
    slots_.resize(slots());
  }

  // Value{} if the key is absent.
  const Value& operator[](uint64_t key) const { return slots_[place_of(key)].value; }
  void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[key >> shift_]); }

  // The reference lasts until the next call.
  Value& entry(uint64_t key) {
    if (3 * used_ >= 2 * slots()) grow();
    Slot& slot = slots_[place_of(key)];
    used_ += !slot.key;
    slot.key = key | 1;
    return slot.value;
  }

  void clear() {
    std::fill(slots_.begin(), slots_.end(), Slot{});
    used_ = 0;
  }

 private:
  struct Slot {
    uint64_t key;  // odd, or 0 in an empty slot
    Value value;
  };

  size_t slots() const { return size_t{1} << (64 - shift_); }

  size_t place_of(uint64_t key) const {
    size_t at = key >> shift_;
    while (slots_[at].key && slots_[at].key != (key | 1)) at = (at + 1) & (slots() - 1);
    return at;
  }

  void grow() {
    --shift_;
    std::vector<Slot> old(slots());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.key) slots_[place_of(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t used_ = 0, shift_ = 58;
};

}  // namespace morphlm
