// N-grams of any order, with two numbers each, in one block of memory that holds no pointers and so can be a section
// of a file.
//
// An n-gram is known by its node: its place in the block. A unigram's is its word's id. Longer ones follow in a
// linear-probing table. There the place to look depends on the words alone, so the loads of all orders can overlap.
// A match is exact, as a slot names its oldest word and the node of the rest. So every suffix of an n-gram is in the
// table too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/file/hash.h"

namespace morphlm {

using Node = uint32_t;
constexpr Node kNoNode = UINT32_MAX;

struct NgramSlot {
  Node suffix = kNoNode;  // without the oldest word; none for a unigram or an empty slot
  uint32_t oldest = 0;
  float as_target = 0;   // what the n-gram says of its last word, such as a probability
  float as_history = 0;  // what it says of any word after it, such as a back-off weight
};

// A view. The block has `words` unigrams, and then `places` slots of which at least one is empty.
class NgramTable {
 public:
  NgramTable() = default;
  NgramTable(const NgramSlot* slots, size_t words, size_t places) : slots_(slots), words_(words), places_(places) {}

  static size_t places_for(size_t ngrams) { return ngrams + ngrams / 2 + 1; }

  // The hash of an n-gram goes from its last word back to its oldest.
  static uint64_t hash(uint32_t last) { return (uint64_t{last} + 1) << 32; }
  static uint64_t hash(uint64_t of_suffix, uint32_t oldest) { return mix(of_suffix, oldest); }

  // The n-gram that is `oldest` and then `suffix`, or kNoNode.
  Node find(uint64_t hash, Node suffix, uint32_t oldest) const {
    const Node at = probe(hash, suffix, oldest);
    return slots_[at].suffix == kNoNode ? kNoNode : at;
  }

  // The node of that n-gram, or the empty slot in which the block's owner may write it.
  Node probe(uint64_t hash, Node suffix, uint32_t oldest) const {
    size_t at = home(hash);
    while (slots_[at].suffix != kNoNode && (slots_[at].suffix != suffix || slots_[at].oldest != oldest)) {
      ++at;
      if (at == words_ + places_) at = words_;
    }
    return at;
  }

  void prefetch(uint64_t hash) const { __builtin_prefetch(slots_ + home(hash)); }
  const NgramSlot& operator[](Node node) const { return slots_[node]; }

 private:
  size_t home(uint64_t hash) const { return words_ + ((hash >> 32) * places_ >> 32); }

  const NgramSlot* slots_ = nullptr;
  size_t words_ = 0, places_ = 0;
};

}  // namespace morphlm
