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

 private:
  uint32_t lay_out(const morphlm_item* items, size_t count);
  morphlm_word checked(morphlm_word word) const;
  void add_word(morphlm_word word);
  void add_span(const void* state);
  float estimate(morphlm_word word);
  uint64_t key(const morphlm_word* ngram) const;
  void want(const morphlm_word* ngram, uint64_t key);
  void want_foreseen();
  double ask();

  const std::shared_ptr<Backend> backend_;
  const std::unique_ptr<Source> source_;
  const size_t context_;  // n - 1
  const uint64_t version_;

  // Every spelling has a number of its own, since even an unseen word has its own effect on the next.
  std::unordered_map<std::string, morphlm_word> numbers_;
  Lexicon lexicon_;

  // The join under way. `run_` is n - 1 zeros and then its words, without the middles of long spans.
  std::vector<morphlm_word> run_, waiting_;
  std::vector<uint32_t> targets_;  // where in `run_` the n-grams to be scored start
  std::vector<uint64_t> keys_;     // of the same n-grams

  // What the source is asked for.
  std::vector<Ngram> wanted_;
  std::vector<uint64_t> wanted_keys_;
  std::vector<float> answers_;

  std::optional<Forecast> forecast_;  // only for a distant source
};

}  // namespace morphlm
