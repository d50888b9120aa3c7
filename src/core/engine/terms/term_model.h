// A model that favours a user's terms, in all their forms. With P the model that it is made from:
//
//     P'(w | h) = kept(h) · P(w | h) + Σ_s share_s(h) · P(w | s, h)
//     P(f | s, h) ∝ prior(f) · P(f | h) / P(f | no history), over the forms f of the paradigm s
//
// A term's first token has the share π_t, and a phrase's next token has one by how surely the last words were the phrase's
// beginning. `kept` is what the shares leave. So P is asked further questions only where w is a form.
//
// The forms join the vocabulary. A closed P gives one that it lacks only what a memory adds: the rest is `<unk>`'s.
#pragma once

#include "core/engine/lazy.h"
#include "core/engine/terms/term_table.h"

namespace morphlm {

class TermModel : public LanguageModel {
 public:
  // The table is of this model, or of another version of it.
  TermModel(SharedModel model, std::shared_ptr<const TermTable> table);

  size_t order() const override { return std::max(model_->order(), facts().order); }
  WordList vocabulary() const override;
  TokenScores score_ngrams(const Runs& ngrams) const override;
  FullScore score_ngram(const std::string_view* words, size_t count) const override;
  bool knows(std::string_view word) const override { return table_->find(word) || model_->knows(word); }
  TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const override;
  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override;
  Distributions distributions(const Runs& histories) const override;
  std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const override;
  std::string draw_unseen(const Words& history, uint64_t seed) const override;
  std::optional<double> ln_unseen_beginning(std::string_view prefix) const override { return model_->ln_unseen_beginning(prefix); }
  std::unique_ptr<NgramScorer> ngram_scorer() const override;

  SharedModel base() const override { return model_; }
  const TermTable* terms() const override { return table_.get(); }
  std::vector<std::string> favoured_words() const override;
  uint64_t revision() const override { return model_->revision(); }

  // Turns what P says of each n-gram into what P' does.
  void rescore(const Runs& ngrams, float* log10, uint8_t* oov) const;

 private:
  class Rescorer;
  class Scorer;
  struct Shares;
  struct Extended;

  struct Besides {
    WordList given, with_forms;
  };

  void share_out(const std::string_view* first, const std::string_view* last, Shares& shares) const;
  double any_unknown(const std::string_view* first, const std::string_view* last) const;
  bool starts_word(const std::string_view* first, const std::string_view* at) const;
  std::shared_ptr<const Extended> extended(const WordList& own) const;
  WordList with_forms(const WordList& besides) const;
  std::string draw_form(const Words& history, const Shares& shares, uint64_t seed) const;

  const SharedModel model_;
  const std::shared_ptr<const TermTable> table_;
  bool tells_unknown_apart_;  // P is closed, and yet has a memory's unseen words
  Lazy<Extended> extended_;
  Lazy<Besides> besides_;
};

}  // namespace morphlm
