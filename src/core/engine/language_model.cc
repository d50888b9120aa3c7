#include "core/engine/language_model.h"

#include <cmath>
#include <numeric>

#include "core/kernels/random_choice.h"

namespace morphlm {
namespace {

class ScorerBySpellings : public NgramScorer {
 public:
  explicit ScorerBySpellings(const LanguageModel& model) : model_(model) {}

  bool add(std::string_view spelling) override {
    spellings_.push_back(spelling);
    return model_.knows(spelling);
  }

  float score(const uint32_t* ngram, size_t count) override {
    Words words;
    for (size_t i = 0; i < count; ++i) words.push_back(spellings_[ngram[i]]);
    return model_.score_ngram(words.data(), count).log10;
  }

 private:
  const LanguageModel& model_;
  Words spellings_{kUnknownWord};
};

}  // namespace

FullScore LanguageModel::score_ngram(const std::string_view* words, size_t count) const {
  const TokenScores scores = score_ngrams({{words, words + count}, {count}});
  return {scores.log10[0], count, scores.oov[0] != 0};
}

bool LanguageModel::knows(std::string_view word) const { return !score_ngram(&word, 1).oov; }

TokenScores LanguageModel::score_sentences(const Words& sentences, bool bos, bool eos) const {
  Runs ngrams;
  const auto add = [&](auto first, auto last) { ngrams.add(first, last - 1, last[-1], order()); };
  const std::vector<int64_t> ends = visit_tokens(sentences, bos, eos, add);
  TokenScores scores = score_ngrams(ngrams);
  scores.ends = ends;
  return scores;
}

std::vector<double> LanguageModel::totals(const Words& sentences, bool bos, bool eos) const {
  const TokenScores scores = score_sentences(sentences, bos, eos);
  std::vector<double> totals;
  totals.reserve(sentences.size());
  int64_t start = 0;
  for (const int64_t end : scores.ends) {
    totals.push_back(std::accumulate(scores.log10.begin() + start, scores.log10.begin() + end, 0.0));
    start = end;
  }
  return totals;
}

std::vector<FullScore> LanguageModel::full_scores(std::string_view sentence, bool bos, bool eos) const {
  const TokenScores scores = score_sentences({sentence}, bos, eos);
  std::vector<FullScore> tokens(scores.oov.size());
  for (size_t i = 0; i < tokens.size(); ++i) tokens[i] = {scores.log10[i], std::min(bos + i + 1, order()), scores.oov[i] != 0};
  return tokens;
}

std::vector<float> LanguageModel::novelty(const Runs& histories, const WordList&) const {
  Runs ngrams;
  for (size_t i = 0; i < histories.size(); ++i) ngrams.add(histories.begin(i), histories.end(i), kUnknownWord, order());
  return score_ngrams(ngrams).log10;
}

Distributions LanguageModel::distributions(const Runs& histories) const {
  const Distributions all(vocabulary(), histories.size());
  for (size_t i = 0; i < histories.size(); ++i) {
    Runs ngrams;
    for (const std::string& word : *all.words) ngrams.add(histories.begin(i), histories.end(i), word, order());
    const TokenScores scores = score_ngrams(ngrams);
    std::copy(scores.log10.begin(), scores.log10.end(), all.row(i));
  }
  return all;
}

std::vector<std::string> LanguageModel::draw(const Runs& histories, const std::vector<uint64_t>& seeds) const {
  std::vector<std::string> drawn;
  for (size_t i = 0; i < seeds.size(); ++i) {
    const Words history = histories[i];
    const Distributions next = distributions({history, {history.size()}});
    const size_t place = place_by_logs({next.row(0), next.row(1)}, M_LN10, Uniform(seeds[i])());
    drawn.push_back(spelt_out(next.words->at(place), history, seeds[i]));
  }
  return drawn;
}

std::string LanguageModel::draw_unseen(const Words&, uint64_t) const { return ""; }

std::string LanguageModel::spelt_out(std::string_view drawn, const Words& history, uint64_t seed) const {
  const std::string made_up = drawn == kUnknownWord ? draw_unseen(history, next_seed(seed)) : "";
  return made_up.empty() ? std::string(drawn) : made_up;
}

std::unique_ptr<NgramScorer> LanguageModel::ngram_scorer() const { return std::make_unique<ScorerBySpellings>(*this); }

}  // namespace morphlm
