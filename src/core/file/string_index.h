// A stored hash table from strings to their numbers. A lookup costs one cache miss: as in KenLM, hashes stand
// for the strings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/file/model_file.h"

namespace morphlm {

class StringIndex {
 public:
  static constexpr uint32_t kAbsent = (1u << 24) - 1;  // also the limit on the number of strings

  // The slots of the table that maps hashes[i] to i.
  static std::vector<uint64_t> build(const std::vector<uint64_t>& hashes);

  // Checks that the section is a table of `count` strings.
  StringIndex(const ModelFile& file, const std::string& section, uint32_t count);

  uint32_t find(uint64_t hash) const { return slots_[probe(slots_, size_, hash)] & kAbsent; }
  void prefetch(uint64_t hash) const { __builtin_prefetch(slots_ + home(size_, hash)); }

  // A slot holds the top 40 bits of a hash over a 24-bit number. Returns the hash's slot, or the empty one for it.
  static size_t probe(const uint64_t* slots, size_t size, uint64_t hash) {
    for (size_t at = home(size, hash);; at = at + 1 == size ? 0 : at + 1) {
      const bool is_empty = (slots[at] & kAbsent) == kAbsent, has_the_hash = (slots[at] ^ hash) <= kAbsent;
      if (is_empty || has_the_hash) return at;
    }
  }

 private:
  static size_t home(size_t size, uint64_t hash) { return (hash & 0xFFFFFFFF) * size >> 32; }
  static size_t slots_for(size_t count) { return count + count / 2 + 1; }

  const uint64_t* slots_;
  size_t size_;
};

}  // namespace morphlm
