// What every kind of model answers. Python, the server and morphlm.h hold one, which they get from core/engine/open.h.
//
// A model is immutable, so threads share one. Its text has been through its text settings, and its scores are log10.
// An open model is a distribution over all strings. Its distributions over the vocabulary give `<unk>` the probability ν
// of all other strings. Everywhere else `<unk>` is a word that was seen once.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/text_settings.h"
#include "core/engine/words.h"
#include "core/file/hash.h"
#include "core/file/mapping.h"

namespace morphlm {

class TermTable;

// One entry per predicted token.
struct TokenScores {
  std::vector<float> log10;
  std::vector<uint8_t> oov;
  std::vector<int64_t> ends;  // sentence or n-gram i has the entries from ends[i - 1] up to ends[i]
};

// What KenLM tells of a token.
struct FullScore {
  float log10;
  size_t length;  // of the n-gram that gave it
  bool oov;
};

struct Distributions {
  Distributions() = default;
  Distributions(WordList words, size_t rows) : words(words), log10(new float[rows * words->size()]) {
    prefer_huge_pages(log10.get(), rows * words->size() * sizeof(float));
  }

  float* row(size_t history) const { return log10.get() + history * words->size(); }

  WordList words;
  std::shared_ptr<float[]> log10;
};

// For a search, which looks each word up once and then asks about it again and again. Not thread-safe.
class NgramScorer {
 public:
  static constexpr uint32_t kUnknown = 0;  // the number of `<unk>`

  virtual ~NgramScorer() = default;

  // Gives the word the next number, from 1, and says whether the model knows it. Borrows `spelling`.
  virtual bool add(std::string_view spelling) = 0;

  // The last of `count` words, after the others. Only the first may be a `<s>` of the history.
  virtual float score(const uint32_t* ngram, size_t count) = 0;
};

// A kind of model has to implement `vocabulary` and `score_ngrams`. The rest is built on those two, and is overridden
// where there is a quicker way. An open kind also implements `novelty` and `draw_unseen`.
class LanguageModel {
 public:
  struct Facts {
    std::string kind;  // no two classes share one, so it tells which class a model is of
    size_t order = 0;
    bool is_open;
    bool is_listable;  // false if `vocabulary` fails, as for a KenLM binary that was built without its words
    TextSettings text;
    uint64_t fingerprint;  // two loadings of one name agree in it unless the model has changed
  };

  explicit LanguageModel(Facts facts) : facts_(std::move(facts)) {}
  virtual ~LanguageModel() = default;

  const Facts& facts() const { return facts_; }
  virtual size_t order() const { return facts_.order; }
  bool is_open() const { return facts_.is_open; }
  const TextSettings& text() const { return facts_.text; }

  // The words that can be predicted: with `</s>` and `<unk>`, and without `<s>`. It is the same list each time, unless a
  // served model has been replaced.
  virtual WordList vocabulary() const = 0;

  // The last word of each n-gram. None is empty, and one that starts a sentence starts with `<s>`.
  virtual TokenScores score_ngrams(const Runs& ngrams) const = 0;
  virtual FullScore score_ngram(const std::string_view* words, size_t count) const;
  virtual bool knows(std::string_view word) const;

  // Each word, split on ASCII white space, and then `</s>` if `eos`.
  virtual TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const;
  virtual std::vector<double> totals(const Words& sentences, bool bos, bool eos) const;
  virtual std::vector<FullScore> full_scores(std::string_view sentence, bool bos, bool eos) const;

  // After each history, ν: the probability of all words but the vocabulary's and the distinct `besides`, which may be null.
  virtual std::vector<float> novelty(const Runs& histories, const WordList& besides) const;

  // The vocabulary, and a row of its scores for each history.
  virtual Distributions distributions(const Runs& histories) const;
  Distributions unigrams() const { return distributions({{}, {0}}); }

  // The next word after each history, by its probability and a seed. An open model makes up words.
  virtual std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const;

  // A word from outside the vocabulary, by its probability. It is empty if the model has no such words.
  virtual std::string draw_unseen(const Words& history, uint64_t seed) const;

  // About ln of the share of the unseen words that begin with these bytes, if the model has a speller.
  virtual std::optional<double> ln_unseen_beginning(std::string_view /*prefix*/) const { return std::nullopt; }

  // The model must outlive it.
  virtual std::unique_ptr<NgramScorer> ngram_scorer() const;

  // For a model that adds terms or a memory to a `base`. The favoured words are those that it or any base adds to, known
  // or not, in no order and perhaps twice. The revision changes whenever a memory does.
  virtual std::shared_ptr<const LanguageModel> base() const { return nullptr; }
  virtual const TermTable* terms() const { return nullptr; }  // its own
  virtual std::vector<std::string> favoured_words() const { return {}; }
  virtual uint64_t revision() const { return 0; }

 protected:
  // The word that `seed` has drawn, or one that is made up in place of `<unk>`.
  std::string spelt_out(std::string_view drawn, const Words& history, uint64_t seed) const;

 private:
  const Facts facts_;
};

using SharedModel = std::shared_ptr<const LanguageModel>;

// The model that was opened, without terms or a memory.
inline SharedModel underlying(const SharedModel& model) { return model->base() ? underlying(model->base()) : model; }

// For a further draw, which must not depend on what `seed` drew.
inline uint64_t next_seed(uint64_t seed) { return mix(seed, 0x5EED); }

}  // namespace morphlm
