// log10 P(w | h). It runs forward_pass.h with its caches, and in the order that is quickest. Not thread-safe: one Scorer
// a thread.
//
// A history is order - 1 words, oldest first, padded on the left with `<s>` at the start of a sentence and with
// Word{} where the words are not known. With no known word at all, the answer is the unigram probability.
#pragma once

#include <memory>
#include <vector>

#include "core/neural/buckets.h"
#include "core/neural/forward_pass.h"

namespace morphlm {

class Scorer {
 public:
  static constexpr size_t kBlock = 12'000;  // words of a batch that are sorted by softmax at a time

  // Without `normalise`, log Z is taken to be 0, which suits only a self-normalised model.
  Scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise = true);

  float score(const Word* history, const Word& word);

  // out[i] is the score of words[targets[i]] after the order - 1 words before it; the targets ascend. Gives the same
  // numbers as one call a word, but visits each softmax once, while its rows are in the processor's cache.
  void score(const Word* words, const uint32_t* targets, size_t count, float* out);

  // For several words after one history, which is not empty. p points into `storage`, which has room for one row.
  Prediction predict(const Word* history, int16_t* storage) {
    return {morphlm::predict(*model_, projections_, history, storage), key_of(history)};
  }
  float score(const Word* history, Prediction& prediction, const Word& word) {
    return score_word(*model_, normalisers_, history, prediction, word);
  }

  bool is_empty(const Word* history) const { return history[positions_ - 1].id == Word::kNone; }
  bool normalises() const { return normalisers_.normalise; }
  const Model& model() const { return *model_; }

  // Lookups in the normaliser cache since the last call.
  Normalisers::Lookups take_lookups() { return normalisers_.take_lookups(); }

 private:
  static constexpr size_t kRecent = 256;

  // A query of a block whose normalisers are still to come.
  struct Pending {
    Prediction prediction;
    Terms terms;
    uint32_t place;
  };

  void score_block(const Word* words, const uint32_t* targets, size_t count, float* out);
  void start_query(const Word* history, const Word& word, uint32_t place);
  void normalise_below_root();
  uint64_t key_of(const Word* history) const;

  const std::shared_ptr<const Model> model_;
  const size_t positions_, width_;
  ProjectionCache projections_;
  Normalisers normalisers_;

  std::vector<Prediction> recent_;  // by key, as a decoder tries many words after one history
  std::vector<int16_t> recent_values_;

  std::vector<Pending> pending_;
  std::vector<int16_t> pending_values_;
  std::vector<Buckets::Item> visits_;  // a softmax, and a pending query that needs its log Z
  Buckets visitors_;
};

}  // namespace morphlm
