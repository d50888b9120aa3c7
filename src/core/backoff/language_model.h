// A back-off model as a LanguageModel.
#pragma once

#include "core/backoff/drawing.h"
#include "core/backoff/model.h"
#include "core/engine/language_model.h"
#include "core/engine/lazy.h"

namespace morphlm {

class BackoffLanguageModel : public LanguageModel {
 public:
  BackoffLanguageModel(std::unique_ptr<const BackoffModel> model, TextSettings text, uint64_t fingerprint);

  const BackoffModel& model() const { return *model_; }

  WordList vocabulary() const override;
  TokenScores score_ngrams(const Runs& ngrams) const override;
  bool knows(std::string_view word) const override;
  TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const override;
  std::vector<double> totals(const Words& sentences, bool bos, bool eos) const override;
  std::vector<FullScore> full_scores(std::string_view sentence, bool bos, bool eos) const override;
  std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const override;
  std::unique_ptr<NgramScorer> ngram_scorer() const override;

 private:
  const std::unique_ptr<const BackoffModel> model_;
  Lazy<std::vector<std::string>> vocabulary_;
  Lazy<Words> spellings_;  // by id
  Lazy<BackoffFollowers> followers_;
};

}  // namespace morphlm
