// log10 P(w | h), by the equations of forward_pass.h. Not thread-safe: one Scorer a thread.
//
// A history is order - 1 words, oldest first, padded on the left with `<s>` at the start of a sentence and with
// Word{} where the words are not known. With no known word at all, the answer is the unigram probability.
#pragma once

#include <cmath>
#include <memory>
#include <utility>

#include "core/neural/model.h"

namespace morphlm {

// The p of a history.
struct Prediction {
  Quantised p;
  uint64_t key;            // stands for the model and the history
  float root_log_z = NAN;  // a scorer may keep it here, as every word after the history needs it
};

// In the FloatCache.
struct Lookups {
  uint64_t hits = 0, misses = 0;
};

class Scorer {
 public:
  virtual ~Scorer() = default;

  virtual float score(const Word* history, const Word& word) = 0;

  // The same, for a caller that has a cache of scores of its own.
  virtual float score_anew(const Word* history, const Word& word) { return score(history, word); }

  // out[i] is the score of words[targets[i]] after the order - 1 words before it; the targets ascend. Gives the same
  // numbers as one call a word, more quickly.
  virtual void score(const Word* words, const uint32_t* targets, size_t count, float* out) = 0;
  size_t best_batch() const { return best_batch_; }  // targets

  // For several words after one history, which is not empty. p points into `storage`, which has room for one row.
  virtual Prediction predict(const Word* history, int16_t* storage) = 0;
  virtual float score(const Word* history, Prediction& prediction, const Word& word) = 0;

  bool is_empty(const Word* history) const { return history[positions_ - 1].id == Word::kNone; }
  bool normalises() const { return normalises_; }
  const Model& model() const { return *model_; }

  // Those since the last call.
  Lookups take_lookups() { return std::exchange(lookups_, {}); }

 protected:
  Scorer(std::shared_ptr<const Model> model, bool normalises, size_t best_batch)
      : model_(std::move(model)), normalises_(normalises), best_batch_(best_batch) {}

  uint64_t key_of(const Word* history) const {
    uint64_t key = model_->file.fingerprint();
    for (size_t j = 0; j < positions_; ++j) key = (key + history[j].key) * 0x9E3779B97F4A7C15;  // they are hashes already
    return key ^ key >> 32;
  }

  const std::shared_ptr<const Model> model_;
  const size_t positions_ = model_->shape.order - 1, width_ = model_->shape.width;
  Lookups lookups_;

 private:
  const bool normalises_;
  const size_t best_batch_;
};

}  // namespace morphlm
