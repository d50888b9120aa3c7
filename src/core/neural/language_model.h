// A neural model as a LanguageModel: looks words up, pads histories, and hands them to a Scorer.
#pragma once

#include "core/engine/language_model.h"
#include "core/engine/lazy.h"
#include "core/neural/scorer_pool.h"

namespace morphlm {

class NeuralLanguageModel : public LanguageModel {
 public:
  // Without `normalise`, log Z is taken to be 0, which suits only a self-normalised model.
  NeuralLanguageModel(std::shared_ptr<const Model> model, TextSettings text, std::shared_ptr<FloatCache> cache, bool normalise);

  const std::shared_ptr<const Model> model;

  WordList vocabulary() const override;
  TokenScores score_ngrams(const Runs& ngrams) const override;
  FullScore score_ngram(const std::string_view* words, size_t count) const override;  // allocates nothing
  bool knows(std::string_view word) const override { return !model->is_oov(model->word(word)); }
  TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const override;
  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override;
  Distributions distributions(const Runs& histories) const override;
  std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const override;
  std::string draw_unseen(const Words& history, uint64_t seed) const override;
  std::optional<double> ln_unseen_beginning(std::string_view prefix) const override;
  std::unique_ptr<NgramScorer> ngram_scorer() const override;

  // out[i] is the score of the word with the id candidates[i] if it is among their best k, and otherwise either that or -∞.
  void likeliest(const Words& history, const WordId* candidates, size_t count, size_t k, float* out) const;

  // For each history a row of `out`: p, and then ln of what the counts leave to the network. That of an empty one is 0.
  void describe(const Runs& histories, float* out) const;

 private:
  // For each ending, the share of its unseen words that are in a list. A mixture asks about one list again and again.
  struct ListedShares {
    WordList words;
    std::vector<double> by_ending;
  };

  std::shared_ptr<const ListedShares> shares_of(const WordList& words) const;
  std::vector<double> endings_after(const Words& history) const;

  const ScorerPool scorers_;
  Lazy<std::vector<std::string>> vocabulary_;
  Lazy<ListedShares> listed_shares_;
};

}  // namespace morphlm
