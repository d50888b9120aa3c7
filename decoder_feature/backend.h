// Where a search gets its numbers: a file or a server. Failures are exceptions whose what() is for the user.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/cache.h"
#include "core/neural/model.h"
#include "morphlm.h"
#include "text_settings.h"

namespace morphlm {

struct Lexeme {
  Word word;
  float estimate;  // log10 P(word) with no history; NaN if it takes Source::estimate
  bool oov;
};

// The words of one search, by morphlm_word. Word 0 is no word.
using Lexicon = std::vector<Lexeme>;

// `order` words, oldest first and padded on the left with <s>; then zeros.
using Ngram = std::array<morphlm_word, kMaxOrder>;

// One version of a model, for one thread.
class Source {
 public:
  virtual ~Source() = default;

  // Differs between versions, which so share a cache and none of its scores.
  virtual uint64_t version() const = 0;

  virtual const TextSettings& text() const = 0;

  // The lexeme borrows `spelling`.
  virtual Lexeme look_up(std::string_view spelling) const = 0;

  // For an unseen word of an open model, this may take a call.
  virtual float estimate(const Word& word) = 0;

  // scores[i] is log10 P(last word of ngrams[i] | the others).
  virtual void score(const Lexicon& lexicon, const std::vector<Ngram>& ngrams, float* scores) = 0;

  // The next call of `score`, if there is one, will be for these n-grams. A distant source starts on them now.
  virtual void announce(const Lexicon&, const std::vector<Ngram>&) {}
};

// Shared by all threads.
class Backend {
 public:
  explicit Backend(size_t cache_bytes) : scores(cache_bytes) {}
  virtual ~Backend() = default;

  // From 2 to kMaxOrder.
  virtual size_t order() const = 0;

  // Whether a call of Source::score costs so much that it pays to ask for more than is needed.
  virtual bool is_distant() const = 0;

  // The current version. The source must not outlive this.
  virtual std::unique_ptr<Source> source() = 0;

  FloatCache scores;  // of whole n-grams, in front of every source
};

std::shared_ptr<Backend> open_local(const std::string& path);
std::shared_ptr<Backend> open_served(const std::string& address);

}  // namespace morphlm
