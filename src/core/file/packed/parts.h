// The sections of a packed model as plain numbers, and how each is coded. Given a Coder that reads, `code` fills in what
// it would otherwise write; the caller sizes the vectors where nothing else is said. docs/formats.md lists the sections.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "core/file/packed/coder.h"

namespace morphlm {

// What the `ending_totals` of a packed file take a word without a flagged letter to cost. See core/neural/unseen/speller.h.
constexpr uint8_t kPackedUnflaggedCost = 18;

// In the order of their bytes, without repeats. A reader appends `count` of them.
void code_strings(Coder& coder, std::vector<std::string>& strings, size_t count);

// In the order of `spellings`. Words get their ids by their parent in the output layer, then by falling count, and then
// in this order.
struct PackedWords {
  static constexpr double kUnigramStep = 0.01;

  std::vector<std::string> spellings;
  std::vector<uint32_t> counts, parents;
  std::vector<int32_t> unigrams;  // in steps of log10, over what the count gives

  void code(Coder& coder, size_t words, size_t parents_in_all);
};

// A word's bias is a number of steps, which are finer for frequent words.
inline float bias_step(uint32_t fineness, uint32_t count) {
  return std::clamp<float>(1024 / (fineness * std::sqrt(std::max(count, 1u) + 0.0)), 1.0f / 512, 1);
}

// The steps and the counts are by id. Returns the fineness.
uint32_t code_biases(Coder& coder, uint32_t fineness, std::vector<int32_t>& steps, const uint32_t* counts);

// The rows of a matrix, one after another. A row is whole numbers times the step of its level, or zeros at level 0.
class RowCoder {
 public:
  static constexpr int kLevels = 64, kLargest = 4095;

  static float step(int level) { return std::ldexp(level % 2 ? 1.41421356f : 1.0f, level / 2 - 20); }

  // Returns the level. At level 0 the numbers are left alone.
  int code(Coder& coder, int level, int16_t* numbers, size_t count);

 private:
  static constexpr size_t kColumnBands = 11, kSizes = 24;

  int last_level_ = 0, last_above_0_ = 0;
  uint32_t zeros_ = 0;  // a bit for each of the last rows
  Odds zero_row_[kLevels][16];
  std::vector<NumberOdds> level_{kLevels}, number_{kLevels * kColumnBands * kSizes};
};

// N-grams, numbered as in morphlm/shipping/trie.py. An n-gram is coded as a choice among the words after its history's
// suffix. A reader starts with empty vectors.
struct PackedTrie {
  std::vector<uint32_t> history, suffix;
  std::vector<uint32_t> last, children;  // made by `code`; a node's children end where the next node's start

  void code(Coder& coder, size_t words);
};

// The counts follow their trie, in which words are numbered by falling count, and then by id, with `<s>` last. A node
// has ln (α / γ of its history), in steps.
constexpr double kCountStep = 0.25;
void code_counts(Coder& coder, const PackedTrie& trie, std::vector<int32_t>& steps);

}  // namespace morphlm
