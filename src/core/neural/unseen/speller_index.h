// A speller's n-grams by the hash of their letters. The automaton must wait for each node before it knows the next, but
// here all that a word may need is fetched at once. Immutable.
//
// Let B(h) be the cost of backing off from h to the empty n-gram. Each n-gram has its last letter's cost, plus its own B,
// less its history's. A word's cost is then a sum over the longest n-gram that ends at each letter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace morphlm {

struct SpellerNode;

class SpellerIndex {
 public:
  static constexpr size_t kOrder = 8, kMostEndings = 2048;
  static constexpr uint32_t kForeign = UINT32_MAX;

  // The letters of one word, numbered as in SpellerNode, and what they cost.
  class Walk {
   public:
    explicit Walk(const SpellerIndex& index);
    void add(uint32_t letter);
    void finish();  // adds the word's end, and makes the two below final

    int64_t cost;
    uint32_t ending = 0;

   private:
    static constexpr size_t kRoom = 48;

    uint64_t hash(size_t end, size_t length) const;
    void look_up();

    const SpellerIndex& index_;
    uint64_t hashes_[kRoom];  // of the letters before each place
    bool is_foreign_[kRoom];
    size_t done_ = 1, added_ = 1, length_ = 1;  // the last is of the n-gram that ends at `done_`
  };

  SpellerIndex() = default;
  SpellerIndex(const SpellerNode* nodes, size_t size, uint32_t start);

 private:
  struct Entry {
    int32_t cost : 13;
    uint32_t ending : 11;
    uint32_t check : 7;  // more of the hash
    uint32_t mark : 1;   // an n-gram whose hash chooses this slot found the bucket full, and is in a later one
  };

  struct alignas(64) Bucket {
    static constexpr uint32_t kSlots = 8;

    uint32_t tags[kSlots];
    Entry entries[kSlots];
  };

  size_t bucket_of(uint64_t hash) const { return (hash >> 32) * homes_ >> 32; }
  const Entry* find(uint64_t hash) const;

  std::vector<Bucket> buckets_;
  size_t homes_ = 0;  // any further buckets only take what was turned away
  uint64_t start_hash_ = 0;
  int32_t start_cost_ = 0, foreign_cost_ = 0;
};

}  // namespace morphlm
