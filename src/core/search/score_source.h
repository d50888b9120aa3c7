// Where a search over spans gets its numbers: a LanguageModel, or a server. Failures are exceptions whose what() is for
// the user.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/engine/cache.h"
#include "core/engine/language_model.h"
#include "core/engine/lazy.h"
#include "core/engine/memory/word_facts.h"

namespace morphlm {

// Of a word in one search. 0 is no word.
using WordNumber = uint32_t;
constexpr WordNumber kBeginNumber = 1, kEndNumber = 2;

// The span of `state` or, if that is null, `word`.
struct SpanItem {
  const void* state;
  WordNumber word;
};

struct Lexeme {
  std::string_view spelling;
  uint64_t key;    // the hash of the spelling
  float estimate;  // log10 P(word) with no history; NaN if it takes ScoreSource::estimate
  bool oov;
};

using Lexicon = std::vector<Lexeme>;  // by number

// Each has `order` words, oldest first and padded on the left with <s>.
struct Ngrams {
  size_t size() const { return words.size() / order; }
  const WordNumber* end(size_t ngram) const { return words.data() + (ngram + 1) * order; }

  // With one <s> for all the padding.
  const WordNumber* begin(size_t ngram) const {
    const WordNumber* first = words.data() + ngram * order;
    while (first + 1 < end(ngram) && first[1] == kBeginNumber) ++first;
    return first;
  }

  size_t order;
  std::vector<WordNumber> words;
};

// One version of a model, for one thread.
class ScoreSource {
 public:
  virtual ~ScoreSource() = default;

  // Differs between versions, which so share a cache and none of its scores.
  virtual uint64_t version() const = 0;

  // This version as a whole model, for any thread. It may outlive the source.
  virtual SharedModel language_model() const = 0;

  // The word with the next number. The lexeme borrows `spelling`.
  virtual Lexeme look_up(std::string_view spelling) = 0;

  // Asked only if the lexeme has none, as it may take a call.
  virtual float estimate(const Lexicon& lexicon, WordNumber word) { return lexicon[word].estimate; }

  // scores[i] is log10 P(last word of ngrams[i] | the others).
  virtual void score(const Lexicon& lexicon, const Ngrams& ngrams, float* scores) = 0;

  // The next call of `score`, if there is one, will be for these n-grams. A distant source starts on them now.
  virtual void announce(const Lexicon&, const Ngrams&) {}
};

// What all searches in one model share.
class ScoreSources {
 public:
  virtual ~ScoreSources() = default;

  // A state cannot be empty, so a model of order 1 is given a word of history that it ignores.
  virtual size_t order() const = 0;

  // Whether a call of ScoreSource::score costs so much that it pays to ask for more than is needed.
  virtual bool is_distant() const = 0;

  // Where a new search keeps the scores of whole n-grams. Other searches may share it.
  virtual std::shared_ptr<FloatCache> cache() = 0;

  // The source must not outlive this.
  virtual std::unique_ptr<ScoreSource> current_version() = 0;

  // The same object until a served model is replaced.
  SharedModel language_model() { return current_version()->language_model(); }

  Lazy<WordFacts> word_facts;  // for all memories of this model
};

// A model that is made from another, and is kept for as long as that one stays the same.
template <class Model>
class DerivedModel {
 public:
  template <class Make>
  std::shared_ptr<const Model> of(const SharedModel& base, Make make) const {
    const auto derive = [&] { return std::make_shared<Made>(Made{base, make(base)}); };
    return made_.get(derive, [&](const Made& known) { return known.base == base; })->model;
  }

 private:
  struct Made {
    SharedModel base;
    std::shared_ptr<const Model> model;
  };

  Lazy<Made> made_;
};

std::shared_ptr<ScoreSources> sources_of(SharedModel model);

}  // namespace morphlm
