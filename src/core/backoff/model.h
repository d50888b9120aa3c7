// A back-off n-gram model of any order. It answers as KenLM's probing model does: the same scores, n-gram lengths and
// states. Threads may share one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/backoff/ngram_table.h"

namespace morphlm {

// Words, numbered as they were added. As in KenLM, 64-bit hashes stand for the strings.
class BackoffWords {
 public:
  static constexpr uint32_t kUnknown = 0;  // <unk>, and any word that was not added

  uint32_t find(std::string_view word) const { return slots_[probe(hash_bytes(word))].id; }
  uint32_t add(std::string_view word);  // which must be new
  uint32_t size() const { return size_; }
  const std::string& spellings() const { return spellings_; }  // by id, separated by line feeds

 private:
  struct Slot {
    uint64_t hash = 0;
    uint32_t id = kUnknown;
  };

  size_t probe(uint64_t hash) const {
    size_t at = hash & (slots_.size() - 1);
    while (slots_[at].id != kUnknown && slots_[at].hash != hash) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  std::vector<Slot> slots_{16};
  uint32_t size_ = 1;
  std::string spellings_ = "<unk>";
};

constexpr size_t kMaxBackoffOrder = 255;

// The last words, newest first, as far back as they can change a later score; and the weight of each such history.
struct BackoffState {
  size_t length = 0;
  uint32_t words[kMaxBackoffOrder];
  float backoffs[kMaxBackoffOrder];
};

struct BackoffScore {
  float log10;
  uint8_t length;  // of the n-gram that gave it
  bool unknown;    // it was scored as <unk>
  bool unseen;     // and was not spelled so
};

// In the table, `as_target` is a log10 probability and `as_history` a log10 back-off weight.
class BackoffModel {
 public:
  // The weight of an n-gram that no longer one starts with, and that has none: a state can forget it.
  static constexpr float kDeadEnd = -0.0f;
  static bool is_dead_end(float backoff) {
    uint32_t bits;
    std::memcpy(&bits, &backoff, sizeof bits);
    return bits == 0x80000000;
  }

  size_t order() const { return order_; }
  const BackoffWords& words() const { return words_; }

  // The state at the start of a sentence, or with no context.
  void start(bool bos, BackoffState& state) const;

  // `before` and `after` must be two objects.
  BackoffScore score(const BackoffState& before, std::string_view word, BackoffState& after) const;

  // The sum for the words, split on ASCII white space, and </s> if `eos`. Each is appended to `tokens`, if given.
  float score_sentence(std::string_view sentence, bool bos, bool eos, std::vector<BackoffScore>* tokens = nullptr) const;

  // The first of these ids, after the others. There are no more than the order.
  BackoffScore score_ngram(const uint32_t* newest_first, size_t count) const;

  // For walks by word id. The view lasts as long as the model.
  NgramTable table() const { return {slots_.data(), words_.size(), slots_.size() - words_.size()}; }
  const std::vector<NgramSlot>& slots() const { return slots_; }

 private:
  friend class ArpaReader;

  BackoffScore score(const NgramTable& table, const BackoffState& before, uint32_t word, BackoffState& after) const;

  size_t order_ = 0;
  BackoffWords words_;
  uint32_t begin_ = 0, end_ = 0;
  std::vector<NgramSlot> slots_;
};

}  // namespace morphlm
