// Guesses the forms of a word from a vocabulary, by analogy. If `hora` and `horou` are both known, they are a vote for the
// swap of -a for -ou. The known words that end as the word does vote, and those that share more letters count for more.
#pragma once

#include <string>
#include <unordered_map>

#include "core/engine/words.h"

namespace morphlm {

struct WeightedForm {
  std::string spelling;
  double weight;
};

// Not thread-safe: it keeps the votes of each ending that it has met.
class FormGuesser {
 public:
  explicit FormGuesser(const std::vector<std::string>& vocabulary);

  // At most `count` other spellings, best first. A weight is from 0 to 1, where the word itself would have 1.
  std::vector<WeightedForm> guess(std::string_view word, size_t count);

 private:
  // Packs how many bytes are taken off a word, and the bytes that are put in their place.
  using Swap = uint64_t;

  struct Vote {
    Swap swap;
    float weight;
  };

  struct Tally {
    std::vector<Vote> votes;  // the heaviest
    float voters = 0;         // what a swap would have if all had voted for it
  };

  // Eight bytes that order a word, and its number.
  using Keyed = std::pair<uint64_t, uint32_t>;

  std::string_view word_at(size_t place) const { return {&letters_[starts_[place]], starts_[place + 1] - starts_[place]}; }
  void find_swaps(size_t place, std::vector<Swap>& swaps) const;
  const Tally& tally_of(std::string_view ending);

  std::string letters_;           // the words in the order of their bytes, end to end
  std::vector<uint32_t> starts_;  // of each in `letters_`, and then the end
  std::vector<uint8_t> shared_;   // how many first bytes each has in common with the one before
  std::vector<Keyed> by_ending_;
  std::unordered_map<uint64_t, Tally> tallies_;
};

}  // namespace morphlm
