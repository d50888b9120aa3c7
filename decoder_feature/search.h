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

#include "backend.h"
#include "forecast.h"

namespace morphlm {

class Search {
 public:
  static size_t state_size(size_t order) { return 2 * (order - 1) * sizeof(morphlm_word); }

  explicit Search(std::shared_ptr<Backend> backend);

  morphlm_word look_up(std::string_view spelling);
  morphlm_score join(const morphlm_item* items, size_t count, void* state);

  // A join that is likely to come. A distant source scores it in advance, and nothing else is guessed from then on.
  void expect(const morphlm_item* items, size_t count);

 private:
  // N-grams for the source, with their keys.
  struct Batch {
    std::vector<Ngram> ngrams;
    std::vector<uint64_t> keys;

    size_t size() const { return keys.size(); }
    void resize(size_t size);
  };

  bool is_distant() const { return !asked_.empty(); }
  uint32_t lay_out(const morphlm_item* items, size_t count);
  morphlm_word checked(morphlm_word word) const;
  void add_word(morphlm_word word);
  void add_span(const void* state);
  float estimate(morphlm_word word);
  uint64_t key(const morphlm_word* ngram) const;
  void add(Batch& batch, const morphlm_word* ngram, uint64_t key) const;
  void send(Batch& batch);
  void receive();
  double ask();
  double take_known();
  bool is_unasked(uint64_t key);
  void guess(const morphlm_item* items, size_t count);
  void sift_guesses();

  const std::shared_ptr<Backend> backend_;
  const std::unique_ptr<Source> source_;
  const size_t context_;  // n - 1
  const uint64_t version_;

  // Each of the model's spellings has a number of its own, since even an unseen word has its own effect on the next.
  std::unordered_map<std::string, morphlm_word> numbers_;
  std::unordered_map<std::string, morphlm_word> given_;  // the same numbers, by the decoder's spellings
  Lexicon lexicon_;

  // The join under way. `run_` is n - 1 zeros and then its words, without the middles of long spans.
  std::vector<morphlm_word> run_, waiting_;
  std::vector<uint32_t> targets_;  // where in `run_` the n-grams to be scored start
  std::vector<uint64_t> keys_;     // of the same n-grams

  Batch wanted_;  // what the join waits for
  Batch sent_;    // what the source is scoring, perhaps while the decoder goes on
  std::vector<float> answers_;

  // Only for a distant source.
  std::optional<Forecast> forecast_;
  Batch guesses_;                // not yet looked up in the cache
  Batch later_;                  // not in the cache, and not yet asked for
  std::vector<uint32_t> asked_;  // parts of recent keys; newer ones overwrite
};

}  // namespace morphlm
