// Makes the automaton of core/neural/unseen/speller.h: interpolated modified Kneser-Ney over the letters of a vocabulary,
// each word once, without the n-grams that change little.
//
// A packed model leaves its speller out, and makes it again by this function. So stored files depend on all of it, and it
// keeps to arithmetic that is the same on every processor.
#pragma once

#include <string>
#include <vector>

#include "core/neural/unseen/speller.h"

namespace morphlm {

constexpr size_t kLongestSpelt = 40;    // letters; what is longer is not a word form, and is not learnt from
constexpr size_t kMostSpelt = 400'000;  // of more words, an even sample is taken

// The section "speller_recipe". A file that has none was made with these values.
struct SpellerRecipe {
  uint32_t most_endings = 512;
  // An n-gram's worth is (√p - √q)² times its history's count, where its letter has p with it and q without it.
  float least_worth = 0;
};

struct SpellerEstimate {
  std::vector<SpellerNode> nodes;
  size_t endings;
};

// `words` are in the order of their bytes, and `alphabet` is as Speller takes it. Throws std::invalid_argument.
SpellerEstimate estimate_speller(const std::vector<std::string>& words, const uint32_t* alphabet, size_t letters,
                                 SpellerRecipe recipe);

}  // namespace morphlm
