// P(w | h) = P(class(w) | h) · P(w | h, class(w)), as log10. Not thread-safe: one Scorer a thread.
//
// A history is order - 1 words, oldest first, padded on the left with `<s>` at the start of a sentence and with
// Word{} where the words are not known. With no known word at all, the answer is the unigram probability.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/model.h"
#include "core/normalisers.h"

namespace morphlm {

class Scorer {
 public:
  static constexpr size_t kBlock = 12'000;  // words of a batch that are sorted by class at a time

  // Without `normalise`, log Z is taken to be 0, which suits only a self-normalised model.
  Scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise = true);

  float score(const Word* history, const Word& word);

  // out[i] is the score of words[targets[i]] after the order - 1 words before it. Gives the same numbers as one
  // call a word, but visits each class once, while its rows are in the processor's cache.
  void score(const Word* words, const uint32_t* targets, size_t count, float* out);

  // The score of every word of the vocabulary, by id.
  void distribution(const Word* history, float* out);

  const Model& model() const { return *model_; }

  // Lookups in the normaliser cache since the last call.
  Normalisers::Counts take_counts() { return normalisers_.take_counts(); }

 private:
  struct Context {
    uint64_t key;
    Quantised p;
  };

  bool is_empty(const Word* history) const { return history[positions_ - 1].id == Word::kNone; }
  WordId target(const Word& word) const { return model_->is_oov(word) ? model_->unknown.id : word.id; }

  uint64_t key_of(const Word* history) const;
  Context predict(const Word* history, int16_t* storage);
  const float* project(const Word& word);
  void prefetch_ahead(const Word* words, const uint32_t* targets, size_t count) const;
  void normalise_block(const Word* words, const uint32_t* targets, size_t count, float* out);
  Softmax over_classes() const;
  Softmax over_words(ClassId c) const;
  float logits(const Context& context, WordId w) const;
  float class_log_z(const Context& context);
  float word_log_z(const Context& context, ClassId c);
  float finish(float log_probability, const Word& word) const;

  const std::shared_ptr<const Model> model_;
  const Kernels& kernels_;
  const bool normalise_;
  const size_t positions_, width_;
  Normalisers normalisers_;

  // q̃(w) C_j, for all j, of recent words that the file holds no such rows for.
  std::vector<uint64_t> projection_keys_;
  std::unique_ptr<float[]> projections_;

  std::vector<float> zeros_, class_log_zs_, word_log_zs_;
  std::vector<uint32_t> factor_rows_, class_ends_, by_class_;
  std::vector<Context> contexts_;
  std::vector<int16_t> context_values_;
};

}  // namespace morphlm
