// P(w | h) = P(class(w) | h) · P(w | h, class(w)), as log10. Not thread-safe: one Scorer a thread.
//
// A history is order - 1 words, oldest first, padded on the left with `<s>` at the start of a sentence and with
// Word{} where the words are not known. With no known word at all, the answer is the unigram probability.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/cache.h"
#include "core/model.h"

namespace morphlm {

class Scorer {
 public:
  struct Counts {
    uint64_t hits = 0, misses = 0;
  };

  // Without `normalise`, log Z is taken to be 0, which suits only a self-normalised model.
  Scorer(std::shared_ptr<const Model> model, std::shared_ptr<NormaliserCache> cache, bool normalise = true);

  float score(const Word* history, const Word& word);

  // out[i] is the score of words[targets[i]] after the order - 1 words before it. Gives the same numbers as one
  // call a word, but visits each class once, while its rows are in the processor's cache.
  void score(const Word* words, const uint32_t* targets, size_t count, float* out);

  // The score of every word of the vocabulary, by id.
  void distribution(const Word* history, float* out);

  const Model& model() const { return *model_; }

  // Lookups in the normaliser cache since the last call.
  Counts take_counts();

 private:
  struct Context {
    uint64_t key;
    Quantised p;
  };

  bool is_empty(const Word* history) const { return history[positions_ - 1].id == Word::kNone; }
  WordId target(const Word& word) const { return model_->is_oov(word) ? model_->unknown.id : word.id; }

  Context predict(const Word* history, int16_t* storage);
  const float* project(const Word& word);
  void prefetch(const Word& word) const;
  float class_log_probability(const Context& context, ClassId c);
  float word_log_probability(const Context& context, WordId w);
  float log_z(uint64_t key, const Matrix& vectors, const float* biases, size_t first, size_t count, Quantised p);
  float finish(float log_probability, const Word& word) const;

  const std::shared_ptr<const Model> model_;
  const std::shared_ptr<NormaliserCache> cache_;
  const Kernels& kernels_;
  const bool normalise_;
  const size_t positions_, width_;
  Counts counts_;

  // q̃(w) C_j, for all j, of recent words that the file holds no such rows for.
  std::vector<uint64_t> projection_keys_;
  std::unique_ptr<float[]> projections_;

  std::vector<float> logits_, zeros_;
  std::vector<uint32_t> factor_rows_, class_ends_, by_class_;
  std::vector<Context> contexts_;
  std::vector<int16_t> context_values_;
};

}  // namespace morphlm
