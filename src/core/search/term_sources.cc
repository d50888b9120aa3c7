#include "core/search/term_sources.h"

#include <cmath>

#include "core/engine/terms/term_model.h"

namespace morphlm {
namespace {

// The source beneath scores each batch as it would without terms. Only a batch with a form in it takes a further call.
class TermSource : public ScoreSource {
 public:
  TermSource(std::unique_ptr<ScoreSource> model, std::shared_ptr<const TermModel> listed, const TermTable& table, uint64_t salt)
      : model_(std::move(model)), listed_(std::move(listed)), table_(table), version_(mix(model_->version(), salt)) {}

  uint64_t version() const override { return version_; }
  SharedModel language_model() const override { return listed_; }
  void announce(const Lexicon& lexicon, const Ngrams& ngrams) override { model_->announce(lexicon, ngrams); }

  Lexeme look_up(std::string_view spelling) override {
    const Lexeme word = beneath_.emplace_back(model_->look_up(spelling));
    const bool is_form = table_.find(spelling);
    const bool may_take_a_call = is_form || spelling == kUnknownWord || std::isnan(word.estimate);
    return {spelling, word.key, may_take_a_call ? NAN : alone(word, word.estimate), word.oov && !is_form};
  }

  float estimate(const Lexicon&, WordNumber number) override {
    const Lexeme& word = beneath_[number];
    return alone(word, std::isnan(word.estimate) ? model_->estimate(beneath_, number) : word.estimate);
  }

  void score(const Lexicon& lexicon, const Ngrams& ngrams, float* scores) override {
    model_->score(lexicon, ngrams, scores);
    spelt_.words.clear();
    spelt_.ends.clear();
    oov_.clear();
    for (size_t i = 0; i < ngrams.size(); ++i) {
      for (const WordNumber* word = ngrams.begin(i); word != ngrams.end(i); ++word) spelt_.words.push_back(lexicon[*word].spelling);
      spelt_.ends.push_back(spelt_.words.size());
      oov_.push_back(beneath_[ngrams.end(i)[-1]].oov);
    }
    listed_->rescore(spelt_, scores, oov_.data());
  }

 private:
  float alone(const Lexeme& word, float log10) const {
    uint8_t oov = word.oov;
    listed_->rescore({{word.spelling}, {1}}, &log10, &oov);
    return log10;
  }

  const std::unique_ptr<ScoreSource> model_;
  const std::shared_ptr<const TermModel> listed_;
  const TermTable& table_;  // which `listed_` holds
  const uint64_t version_;
  Lexicon beneath_ = Lexicon(1);  // the words as `model_` knows them
  Runs spelt_;
  std::vector<uint8_t> oov_;
};

class TermSources : public ScoreSources {
 public:
  TermSources(std::shared_ptr<ScoreSources> model, const LanguageModel& plain, const std::vector<Term>& terms)
      : model_(std::move(model)),
        table_(std::make_shared<TermTable>(plain, terms)),
        salt_(mix(plain.facts().fingerprint, table_->fingerprint())) {}

  size_t order() const override { return std::max(model_->order(), table_->longest() + table_->is_spelt_out()); }
  bool is_distant() const override { return model_->is_distant(); }
  std::shared_ptr<FloatCache> cache() override { return model_->cache(); }

  std::unique_ptr<ScoreSource> current_version() override {
    std::unique_ptr<ScoreSource> source = model_->current_version();
    auto listed = listed_.of(source->language_model(), [&](SharedModel base) { return std::make_shared<TermModel>(base, table_); });
    return std::make_unique<TermSource>(std::move(source), std::move(listed), *table_, salt_);
  }

 private:
  const std::shared_ptr<ScoreSources> model_;
  const std::shared_ptr<const TermTable> table_;
  const uint64_t salt_;
  DerivedModel<TermModel> listed_;
};

}  // namespace

std::shared_ptr<ScoreSources> with_terms(std::shared_ptr<ScoreSources> model, const LanguageModel& plain,
                                         const std::vector<Term>& terms) {
  return std::make_shared<TermSources>(std::move(model), plain, terms);
}

}  // namespace morphlm
