#include "core/search/score_source.h"

namespace morphlm {
namespace {

// A miss costs about a microsecond, and an n-gram that comes again mostly does so soon. So each search has a cache of its
// own, small enough to stay near the processor.
constexpr size_t kScoreBytes = size_t{256} << 10;

class LocalSource : public ScoreSource {
 public:
  explicit LocalSource(SharedModel model) : model_(std::move(model)), scorer_(model_->ngram_scorer()) {}

  uint64_t version() const override { return model_->facts().fingerprint; }
  SharedModel language_model() const override { return model_; }

  Lexeme look_up(std::string_view spelling) override {
    const bool is_known = scorer_->add(spelling);
    ++last_number_;
    return {spelling, hash_bytes(spelling), scorer_->score(&last_number_, 1), !is_known};
  }

  void score(const Lexicon&, const Ngrams& ngrams, float* scores) override {
    for (size_t i = 0; i < ngrams.size(); ++i) {
      const WordNumber* const first = ngrams.begin(i);
      scores[i] = scorer_->score(first, ngrams.end(i) - first);
    }
  }

 private:
  const SharedModel model_;
  const std::unique_ptr<NgramScorer> scorer_;
  WordNumber last_number_ = 0;
};

class LocalSources : public ScoreSources {
 public:
  explicit LocalSources(SharedModel model) : model_(std::move(model)) {}

  size_t order() const override { return std::max<size_t>(model_->order(), 2); }
  bool is_distant() const override { return false; }
  std::shared_ptr<FloatCache> cache() override { return std::make_shared<FloatCache>(kScoreBytes); }
  std::unique_ptr<ScoreSource> current_version() override { return std::make_unique<LocalSource>(model_); }

 private:
  const SharedModel model_;
};

}  // namespace

std::shared_ptr<ScoreSources> sources_of(SharedModel model) { return std::make_shared<LocalSources>(std::move(model)); }

}  // namespace morphlm
