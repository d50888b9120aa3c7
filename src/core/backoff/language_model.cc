#include "core/backoff/language_model.h"

namespace morphlm {
namespace {

bool is_unseen(uint32_t id, std::string_view word) { return id == BackoffWords::kUnknown && word != kUnknownWord; }

class BackoffNgramScorer : public NgramScorer {
 public:
  explicit BackoffNgramScorer(const BackoffModel& model) : model_(model) {}

  bool add(std::string_view spelling) override {
    ids_.push_back(model_.words().find(spelling));
    return !is_unseen(ids_.back(), spelling);
  }

  float score(const uint32_t* ngram, size_t count) override {
    const size_t used = std::min(count, model_.order());
    uint32_t ids[kMaxBackoffOrder];
    for (size_t back = 0; back < used; ++back) ids[back] = ids_[ngram[count - 1 - back]];
    return model_.score_ngram(ids, used).log10;
  }

 private:
  const BackoffModel& model_;
  std::vector<uint32_t> ids_{BackoffWords::kUnknown};
};

}  // namespace

BackoffLanguageModel::BackoffLanguageModel(std::unique_ptr<const BackoffModel> model, TextSettings text, uint64_t fingerprint)
    : LanguageModel({"back-off n-gram", model->order(), false, true, std::move(text), fingerprint}), model_(std::move(model)) {}

WordList BackoffLanguageModel::vocabulary() const {
  return vocabulary_.get([this] {
    Words words{kUnknownWord, kEnd};
    for (const std::string_view word : lines_of(model_->words().spellings())) {
      if (word != kUnknownWord && word != kEnd && word != kBegin) words.push_back(word);
    }
    return word_list(words);
  });
}

TokenScores BackoffLanguageModel::score_ngrams(const Runs& ngrams) const {
  TokenScores scores;
  for (size_t i = 0; i < ngrams.size(); ++i) {
    const std::string_view* const last = ngrams.end(i) - 1;
    const size_t used = std::min<size_t>(ngrams.end(i) - ngrams.begin(i), model_->order());
    uint32_t ids[kMaxBackoffOrder];
    for (size_t back = 0; back < used; ++back) ids[back] = model_->words().find(*(last - back));
    const BackoffScore score = model_->score_ngram(ids, used);
    scores.log10.push_back(score.log10);
    scores.oov.push_back(score.unknown && *last != kUnknownWord);
    scores.ends.push_back(i + 1);
  }
  return scores;
}

bool BackoffLanguageModel::knows(std::string_view word) const { return !is_unseen(model_->words().find(word), word); }

TokenScores BackoffLanguageModel::score_sentences(const Words& sentences, bool bos, bool eos) const {
  TokenScores scores;
  std::vector<BackoffScore> tokens;
  for (const std::string_view sentence : sentences) {
    model_->score_sentence(sentence, bos, eos, &tokens);
    scores.ends.push_back(tokens.size());
  }
  scores.log10.resize(tokens.size());
  scores.oov.resize(tokens.size());
  for (size_t i = 0; i < tokens.size(); ++i) {
    scores.log10[i] = tokens[i].log10;
    scores.oov[i] = tokens[i].unseen;
  }
  return scores;
}

// As in KenLM, the sum is of floats.
std::vector<double> BackoffLanguageModel::totals(const Words& sentences, bool bos, bool eos) const {
  std::vector<double> totals;
  totals.reserve(sentences.size());
  for (const std::string_view sentence : sentences) totals.push_back(model_->score_sentence(sentence, bos, eos));
  return totals;
}

// As in KenLM, a literal `<unk>` is flagged too.
std::vector<FullScore> BackoffLanguageModel::full_scores(std::string_view sentence, bool bos, bool eos) const {
  std::vector<BackoffScore> tokens;
  model_->score_sentence(sentence, bos, eos, &tokens);
  std::vector<FullScore> scores;
  scores.reserve(tokens.size());
  for (const BackoffScore& token : tokens) scores.push_back({token.log10, token.length, token.unknown});
  return scores;
}

std::vector<std::string> BackoffLanguageModel::draw(const Runs& histories, const std::vector<uint64_t>& seeds) const {
  const auto followers = followers_.get([this] { return std::make_shared<BackoffFollowers>(*model_); });
  const auto spellings = spellings_.get([this] { return std::make_shared<Words>(lines_of(model_->words().spellings())); });
  std::vector<std::string> drawn;
  for (size_t i = 0; i < seeds.size(); ++i) {
    const uint32_t id = followers->draw(histories.begin(i), histories.end(i) - histories.begin(i), seeds[i]);
    drawn.emplace_back(spellings->at(id));
  }
  return drawn;
}

std::unique_ptr<NgramScorer> BackoffLanguageModel::ngram_scorer() const { return std::make_unique<BackoffNgramScorer>(*model_); }

}  // namespace morphlm
