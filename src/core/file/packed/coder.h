// Adaptive binary arithmetic coding. One class both writes and reads, so that a format is described once: each call
// takes a value and returns it, and a reader ignores what it is given. Stored files depend on every constant here.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/file/hash.h"

namespace morphlm {

// What has been learnt of one yes-or-no question.
class Odds {
 public:
  uint32_t yes() const { return state_ >> 16; }  // in 65,536
  bool is_new() const { return !(state_ & kSeen); }

  void learn(bool answer) {
    const int32_t seen = state_ & kSeen, yes = state_ >> 10, target = answer ? (1 << 22) - 1024 : 1024;
    const uint32_t moved = yes + (target - yes) * 2 / (2 * seen + 3);
    state_ = moved << 10 | std::min(seen + 1, 500);
  }

  void start_from(const Odds& other) { state_ = (other.state_ & ~kSeen) | 2; }

 private:
  static constexpr uint32_t kSeen = 1023;

  uint32_t state_ = 1u << 31;  // the chance of a yes, over the number of answers
};

// The same of whole numbers: whether one is 0, its sign, its length in bits, and its second bit.
struct NumberOdds {
  Odds zero, negative, longer[32], second[33];
};

// The same of symbols, in any number of contexts.
struct SymbolOdds {
  std::vector<Odds> table{1 << 20};

  Odds& at(uint64_t context, uint32_t bits_so_far) { return table[mix(context, bits_so_far) >> 44]; }
};

inline int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

// What is wrong with packed bytes is a std::invalid_argument.
inline void require(bool condition) {
  if (!condition) throw std::invalid_argument("cannot be unpacked");
}

class Coder {
 public:
  Coder() : writes(true) {}
  explicit Coder(std::string_view bytes) : writes(false), unread_(bytes) {
    for (int i = 0; i < 4; ++i) shift();
  }

  bool bit(Odds& odds, bool value) {
    value = bit(odds.yes(), value);
    odds.learn(value);
    return value;
  }

  uint32_t natural(NumberOdds& odds, uint32_t value) {
    const bool is_zero = bit(odds.zero, value == 0);
    return is_zero ? 0 : positive(odds, value);
  }

  int64_t integer(NumberOdds& odds, int64_t value) {
    const int64_t size = natural(odds, value < 0 ? -value : value);
    if (size == 0) return 0;
    const bool is_negative = bit(odds.negative, value < 0);
    return is_negative ? -size : size;
  }

  // The contexts go from the widest to the narrowest. One that is new starts from what the one before it has learnt.
  template <size_t kContexts>
  uint32_t symbol(SymbolOdds& odds, const uint64_t (&contexts)[kContexts], int bits, uint32_t value) {
    uint32_t so_far = 1;
    for (int place = bits - 1; place >= 0; --place) {
      Odds* found[kContexts];
      for (size_t i = 0; i < kContexts; ++i) {
        found[i] = &odds.at(mix(i, contexts[i]), so_far);
        if (i && found[i]->is_new()) found[i]->start_from(*found[i - 1]);
      }
      const bool answer = bit(found[kContexts - 1]->yes(), value >> place & 1);
      for (Odds* each : found) each->learn(answer);
      so_far = 2 * so_far + answer;
    }
    return so_far - (1u << bits);
  }

  // All that was written.
  std::string finish() {
    for (int i = 0; i < 4; ++i) shift();
    return std::move(written_);
  }

  const bool writes;

 private:
  bool bit(uint32_t yes, bool value) {
    const uint32_t middle = low_ + (uint64_t{high_ - low_} * yes >> 16);
    if (!writes) value = read_ <= middle;
    high_ = value ? middle : high_;
    low_ = value ? low_ : middle + 1;
    while (!((low_ ^ high_) >> 24)) shift();
    return value;
  }

  uint32_t positive(NumberOdds& odds, uint32_t value) {
    int length = 1;
    while (length < 32 && bit(odds.longer[length], bit_length(value) > length)) ++length;
    uint32_t result = 1;
    for (int place = length - 2; place >= 0; --place) {
      const bool next = value >> place & 1;
      const bool coded = result == 1 ? bit(odds.second[length], next) : bit(1 << 15, next);
      result = 2 * result + coded;
    }
    return result;
  }

  void shift() {
    if (writes) {
      written_ += static_cast<char>(low_ >> 24);
    } else {
      require(!unread_.empty());
      read_ = read_ << 8 | static_cast<unsigned char>(unread_[0]);
      unread_.remove_prefix(1);
    }
    low_ <<= 8;
    high_ = high_ << 8 | 0xFF;
  }

  uint32_t low_ = 0, high_ = UINT32_MAX, read_ = 0;
  std::string_view unread_;
  std::string written_;
};

}  // namespace morphlm
