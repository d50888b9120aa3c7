// How likely the next word is to begin in some way, unseen words included (Hori, Cho & Watanabe 2018). Immutable.
#pragma once

#include "core/engine/language_model.h"
#include "core/engine/lazy.h"
#include "core/engine/letters.h"
#include "core/search/word_tree.h"
#include "core/search/words/pieces.h"
#include "core/search/words/vocabulary_speller.h"

namespace morphlm {

// Words in the order of their bytes, so that those with one beginning lie together.
class SortedWords {
 public:
  // Borrows the words. Each has a probability.
  SortedWords(const std::vector<std::string>& words, const std::vector<float>& chances);

  bool has(std::string_view word) const;
  double mass(std::string_view prefix) const;
  double mass(std::string_view prefix, const float* chances) const;  // by other probabilities

 private:
  std::pair<size_t, size_t> range_of(std::string_view prefix) const;

  Words sorted_;
  std::vector<uint32_t> ids_;
  std::vector<double> sums_;  // of the words before each
};

class Beginnings {
 public:
  // What terms and a memory add to the probabilities of words, where there is no history.
  struct Favoured {
    bool has(std::string_view word) const { return sorted.has(word) || (of_terms && of_terms->has(word)); }
    double mass(std::string_view prefix) const { return sorted.mass(prefix) + (of_terms ? of_terms->mass(prefix) : 0); }

    const uint64_t revision;
    const std::shared_ptr<const Favoured> of_terms;  // which do not change with a memory
    const WordList words;
    const SortedWords sorted;
  };

  struct Masses {
    double known, unseen;
  };

  explicit Beginnings(SharedModel model);

  const SharedModel& model() const { return model_; }

  // The words of the model without terms or a memory.
  const std::vector<std::string>& words() const { return *words_; }
  bool knows(std::string_view word) const { return sorted_.has(word); }
  bool begins_a_word(std::string_view prefix) const { return sorted_.mass(prefix) > 0 || favoured()->mass(prefix) > 0; }  // or a favoured one

  // A row has the probability of each of those words. Only a neural model makes one quickly.
  bool has_quick_rows() const { return own_->facts().kind == "neural"; }
  std::vector<float> row_after(const Words& history) const;
  const float* unigrams() const { return unigrams_.data(); }

  // Of the words that begin so, by a row.
  Masses masses(const float* row, std::string_view prefix) const;

  // What a word that the model lacks gets on top of the model's score. Only a closed model leaves its spelling to pay for.
  double log10_of_spelling(std::string_view unseen) const;

  std::shared_ptr<const Favoured> favoured() const;
  double without_history(std::string_view prefix) const;  // of all words that begin so

  // The words by how the decoder's tokeniser cuts them, in each way that it may write them. There are none without `cut`.
  std::vector<WordTree> cut_by(const Pieces& pieces, Case own) const;

 private:
  Beginnings(SharedModel model, const Distributions& unigrams);
  std::shared_ptr<const Favoured> weighed(std::vector<std::string> words, std::shared_ptr<const Favoured> of_terms) const;

  const SharedModel model_, own_;
  const WordList words_;
  const std::vector<float> unigrams_;
  const SortedWords sorted_;
  const size_t unknown_;
  const double unseen_words_;  // how many times the score of <unk> they have together
  const std::optional<VocabularySpeller> speller_;  // unless the model has its own at hand
  Lazy<Favoured> of_terms_, favoured_;
};

}  // namespace morphlm
