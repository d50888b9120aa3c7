// log10 P(w | h), by core/neural/equation.h. Not thread-safe: one Scorer a thread.
//
// A history is order - 1 words, oldest first, padded on the left with `<s>` at the start of a sentence and with
// Word{} where the words are not known. With no known word at all, the answer is the unigram probability.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/neural/model.h"
#include "core/neural/normalisers.h"
#include "core/neural/predictor.h"

namespace morphlm {

class Scorer {
 public:
  static constexpr size_t kBlock = 12'000;  // words of a batch that are sorted by class at a time

  struct Context {
    uint64_t key;
    Quantised p;
  };

  // Without `normalise`, log Z is taken to be 0, which suits only a self-normalised model.
  Scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise = true);

  float score(const Word* history, const Word& word);

  // out[i] is the score of words[targets[i]] after the order - 1 words before it; the targets ascend. Gives the same
  // numbers as one call a word, but visits each class once, while its rows are in the processor's cache.
  void score(const Word* words, const uint32_t* targets, size_t count, float* out);

  // For several words after one history, which is not empty. p points into `storage`, which has room for one row.
  Context context(const Word* history, int16_t* storage) { return {key_of(history), predictor_.predict(history, storage)}; }
  float score(const Word* history, const Context& context, const Word& word) {
    return score(history, context, class_log_z(context), word);
  }

  bool is_empty(const Word* history) const { return history[positions_ - 1].id == Word::kNone; }
  bool normalises() const { return normalise_; }
  const Model& model() const { return *model_; }

  // Lookups in the normaliser cache since the last call.
  Normalisers::Lookups take_lookups() { return normalisers_.take_lookups(); }

 private:
  // What the equation needs of one history and word.
  struct Terms {
    float logits;
    Blend blend;
    float class_log_z = 0, word_log_z = 0, ending_log_z = 0;
  };

  // A query of a block whose normalisers are still to come.
  struct Pending {
    Context context;
    Terms terms;
    uint32_t place;
    ClassId c;
  };

  // A decoder tries many words after one history.
  static constexpr size_t kRecent = 256;
  struct Recent {
    Context context;
    float class_log_z;
  };

  float score(const Word* history, const Context& context, float class_log_z, const Word& word);
  float log10_of(const Terms& terms, const Context& context, const Word& word) const;
  Terms unnormalised(const Word* history, const Context& context, WordId w) const;
  float class_log_z(const Context& context);
  float word_log_z(const Context& context, ClassId c);
  void score_block(const Word* words, const uint32_t* targets, size_t count, float* out);
  void normalise_words();
  void normalise_endings(const Word* words, const uint32_t* targets);

  bool is_spelt(const Word& word) const { return model_->unseen && model_->is_oov(word) && word.id != Word::kNone; }
  uint64_t key_of(const Word* history) const;
  const Affine& over_classes() const { return model_->class_logits.map; }
  Affine over_words(ClassId c) const { return model_->word_logits(c); }
  const Affine& over_endings() const { return model_->unseen->ending_logits.map; }

  const std::shared_ptr<const Model> model_;
  const Kernels& kernels_;
  const bool normalise_;
  const size_t positions_, width_;
  Predictor predictor_;
  Normalisers normalisers_;

  std::vector<Recent> recent_;  // by key
  std::vector<int16_t> recent_values_;

  std::vector<Pending> pending_;
  std::vector<int16_t> context_values_;
  std::vector<uint32_t> class_ends_, by_class_;
};

}  // namespace morphlm
