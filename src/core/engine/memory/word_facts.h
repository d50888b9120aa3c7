// What a memory needs to know of its model's vocabulary: how rare each word is, and which words share a stem. Immutable.
//
// A word's stems are what is left of it without its last 0 to 3 letters, if that is 4 letters or more. A stem that known
// words have stands for those, by their frequency. Any other stands for itself with the usual endings after its last letter.
#pragma once

#include <string>
#include <unordered_map>

#include "core/engine/memory/key_table.h"
#include "core/engine/words.h"

namespace morphlm {

// A word, with the hashes by which tables know it and its stems.
struct Stemmed {
  static constexpr size_t kMostStems = 4, kShortestStem = 4;

  explicit Stemmed(std::string_view spelling);

  std::string_view stem(size_t k) const { return spelling.substr(0, starts[k]); }
  std::string_view last_letter(size_t k) const { return stem(k).substr(starts[k + 1]); }
  std::string_view from_last_letter(size_t k) const { return spelling.substr(starts[k + 1]); }

  std::string_view spelling;
  size_t letters = 0, stems = 0;
  uint64_t keys[kMostStems] = {};      // [k] is of the word without its last k letters
  size_t starts[kMostStems + 1] = {};  // of those letters
};

class WordFacts {
 public:
  // Both are 0 for a word that the model lacks.
  struct Known {
    float unigram, weight;  // the second is among the words with one of its stems
  };

  // `log10` has each word's probability with no history.
  WordFacts(const std::vector<std::string>& vocabulary, const float* log10);

  const Known& of(const Stemmed& word) const { return words_[word.keys[0]]; }
  void prefetch(const Stemmed& word) const { words_.prefetch(word.keys[0]); }

  // The sum of the weights of the known words that have the stem.
  float weight_of_stem(uint64_t key) const { return stems_[key]; }
  void prefetch_stem(uint64_t key) const { stems_.prefetch(key); }

  // For a stem that no known word has. The shares of the endings after one letter sum to 1.
  const std::vector<std::string>& endings_after(std::string_view letter) const;
  float share_of_ending(std::string_view letter_and_ending) const;

 private:
  void count_endings(const std::vector<std::string>& vocabulary);

  KeyTable<Known> words_;
  KeyTable<float> stems_, ending_shares_;
  std::unordered_map<std::string, std::vector<std::string>> endings_;
};

}  // namespace morphlm
