// A weight S(w) for every string: a back-off n-gram model of letters, stored as an automaton. Immutable.
//
// A letter is a code point, or a byte that is not part of one. The weights sum to a little under 1, so that rounding
// them can do no harm: core/neural/unseen/unseen.h divides by their exact sums.
//
// A stored file may flag its accented letters, and charge for a word that has none. `train` does neither.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/utf8.h"
#include "core/neural/unseen/speller_index.h"

namespace morphlm {

// An n-gram of letters. Node 0 is the empty one; the others follow by length, and then in alphabetical order. The last
// node only closes the range of the one before.
struct SpellerNode {
  uint32_t children;  // the first n-gram that is this one and a letter more; they end where the next node's start
  uint32_t suffix;    // without the first letter; or, if the last letter is the word's end, the word's ending
  uint16_t letter;    // the last: 0 for the word's end, then the alphabet, and then the word's start
  uint8_t cost;       // of that letter after the others; in node 0, of a word that has no flagged letter
  uint8_t back_off;   // the cost of going on from `suffix`, with a letter that is not among the children
};

struct Spelling {
  double ln;  // of S(w)
  uint32_t ending;
};

class Speller {
 public:
  static constexpr int kCostsPerNat = 12;

  // `alphabet` ascends, and has twice each letter's code point, plus 1 if it is flagged. Both arrays are borrowed.
  // Throws std::invalid_argument unless every walk stays within them.
  Speller(const SpellerNode* nodes, size_t size, const uint32_t* alphabet, size_t letters, size_t endings);
  Speller(std::vector<SpellerNode> nodes, const uint32_t* alphabet, size_t letters, size_t endings);
  Speller(const Speller&) = delete;

  // Takes time in proportion to the word's length.
  Spelling spell(std::string_view word) const;

  // About ln of the sum of S over the strings that begin with these bytes, which may end inside a letter.
  double begin(std::string_view prefix) const;

  // A string of the alphabet with this ending, drawn in proportion to S; or nothing, if many tries gave none.
  std::optional<std::string> draw(uint32_t ending, uint64_t seed) const;

 private:
  uint32_t start() const { return letters_ + 2; }
  uint32_t letter_of(uint32_t code) const;
  uint32_t step(uint32_t node, uint32_t letter, uint64_t& cost) const;

  // Where the letters of a text lead from the start of a word.
  struct Walk {
    uint32_t node;
    uint64_t cost = 0;
    double foreign = 0;  // ln of which foreign letters they were
  };
  Walk walk(std::string_view text) const;

  std::vector<SpellerNode> own_nodes_;
  const SpellerNode* nodes_;
  const uint32_t* alphabet_;
  size_t letters_;
  std::vector<uint16_t> letter_by_code_;  // for the codes of one or two bytes; 0 if foreign
  SpellerIndex index_;
};

}  // namespace morphlm
