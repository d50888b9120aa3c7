// The state logic: which words a join scores, and what a span has to remember. See morphlm.h for the contract.
//
// With n the order, a state is 2(n - 1) words. The first half is the span's left edge: the words that still wait for
// their history, then zeros. The second half is its right edge: zeros, then its last n - 1 words.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/search/forecast.h"
#include "core/search/score_source.h"

namespace morphlm {

struct JoinScore {
  double log10, estimate;
  uint32_t oov;
};

class SpanSearch {
 public:
  using Respell = std::string (*)(std::string_view word, const TextSettings& settings);

  static size_t state_size(size_t order) { return 2 * (order - 1) * sizeof(WordNumber); }

  // `respell` gives a word the model's case, digits and Unicode form.
  SpanSearch(std::shared_ptr<ScoreSources> sources, Respell respell);

  WordNumber look_up(std::string_view spelling);
  JoinScore join(const SpanItem* items, size_t count, void* state);

  // A join that is likely to come. A distant source scores it in advance, and nothing else is guessed from then on.
  void expect(const SpanItem* items, size_t count);

 private:
  // N-grams for the source, with their keys.
  struct Batch {
    size_t size() const { return keys.size(); }
    const WordNumber* operator[](size_t i) const { return &ngrams.words[i * ngrams.order]; }
    void add(const WordNumber* ngram, uint64_t key);
    void clear();

    Ngrams ngrams;
    std::vector<uint64_t> keys;
  };

  bool is_distant() const { return !asked_.empty(); }
  uint32_t lay_out(const SpanItem* items, size_t count);
  WordNumber checked(WordNumber word) const;
  void add_word(WordNumber word);
  void add_span(const void* state);
  void write_state(void* state) const;
  float estimate(WordNumber word);
  uint64_t key(const WordNumber* ngram) const;
  void send(Batch& batch);
  void receive();
  double ask();
  double take_known();
  bool note_asked(uint64_t key);
  void guess(const SpanItem* items, size_t count);
  void sift_guesses();

  const std::shared_ptr<ScoreSources> sources_;
  const std::unique_ptr<ScoreSource> source_;
  const SharedModel model_ = source_->language_model();
  const std::shared_ptr<FloatCache> scores_;
  const Respell respell_;
  const size_t context_;  // n - 1
  const uint64_t version_;

  // Each of the model's spellings has a number of its own, since even an unseen word has its own effect on the next.
  std::unordered_map<std::string, WordNumber> numbers_;
  std::unordered_map<std::string, WordNumber> given_;  // the same numbers, by the decoder's spellings
  Lexicon lexicon_;

  // The join under way. `run_` is n - 1 zeros and then its words, without the middles of long spans.
  std::vector<WordNumber> run_, waiting_;
  std::vector<uint32_t> targets_;  // where in `run_` the n-grams to be scored start
  std::vector<uint64_t> keys_;     // of the same n-grams

  const Batch empty_{{context_ + 1, {}}, {}};
  Batch wanted_ = empty_;  // what the join waits for
  Batch sent_ = empty_;    // what the source is scoring, perhaps while the decoder goes on
  std::vector<float> answers_;

  // Only for a distant source.
  std::optional<Forecast> forecast_;
  Batch guesses_ = empty_;       // not yet looked up in the cache
  Batch later_ = empty_;         // not in the cache, and not yet asked for
  std::vector<uint32_t> asked_;  // parts of recent keys; newer ones overwrite
};

}  // namespace morphlm
