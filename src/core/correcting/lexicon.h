// A model's words as a tree of their small letters, and what they tell of its spelling. Immutable.
#pragma once

#include "core/engine/language_model.h"
#include "core/engine/letters.h"

namespace morphlm {

using Letters = std::u32string;

Letters letters_of(std::string_view text);
std::string text_of(std::u32string_view letters);

// ln P of each word with no history.
std::vector<float> unigram_lns(const LanguageModel& model, const std::vector<std::string>& words);

class Lexicon {
 public:
  struct Node {
    char32_t letter;
    uint32_t first, last;  // of its children
    float best;            // the highest ln P of a word at or below it
    int32_t word;          // or -1
    uint64_t next = 0;     // the `bit_of` each child's letter, and of 0 if a word ends here
  };

  static uint64_t bit_of(char32_t letter) { return uint64_t{1} << (letter ? 1 + letter % 61 : 0); }

  struct Word {
    std::string spelling;  // as the model has it; of several that differ in case, the likeliest
    float ln;
  };

  // Takes the words that are made of letters.
  Lexicon(const LanguageModel& model, const std::vector<std::string>& words);

  const Node& root() const { return nodes_[0]; }
  const Node* begin(const Node& node) const { return nodes_.data() + node.first; }
  const Node* end(const Node& node) const { return nodes_.data() + node.last; }
  const Word& word(const Node& node) const { return words_[node.word]; }

  // Null if no word goes on so.
  const Node* after(const Node& node, std::u32string_view letters) const;
  const Word* find(std::u32string_view letters) const;

  // The letters that are not rare.
  const Letters& alphabet() const { return alphabet_; }

  // How loosely two letters hold together: -ln of the greater share that the pair has of either. `ch` is near 0.
  float looseness(char32_t first, char32_t second) const;

  // Whether each three letters in a row, the word's ends included, are in some word. It may err towards yes.
  bool looks_like_a_word(std::u32string_view letters) const;

  const Case letter_case;

 private:
  using Key = std::pair<std::string, uint32_t>;  // a word in small letters, and its number
  void grow(uint32_t node, const Key* first, const Key* last, size_t depth);
  void count_letters(const std::vector<Key>& keys);

  std::vector<Word> words_;
  std::vector<Node> nodes_;
  Letters alphabet_;
  std::vector<float> looseness_;
  std::vector<bool> triples_;
};

}  // namespace morphlm
