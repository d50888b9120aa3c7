// The back end for a .mlm file.
#include "backend.h"
#include "core/scorer.h"

namespace morphlm {
namespace {

// A miss costs only microseconds, so the caches are small enough to stay near the processor.
constexpr size_t kScoreBytes = size_t{4} << 20, kNormaliserBytes = size_t{4} << 20;

class LocalSource : public Source {
 public:
  explicit LocalSource(Scorer scorer) : scorer_(std::move(scorer)), model_(scorer_.model()) {}

  uint64_t version() const override { return model_.file.fingerprint(); }

  Lexeme look_up(std::string_view spelling) const override {
    const Word word = model_.word(spelling);
    return {word, model_.unigram(word), model_.is_oov(word)};
  }

  float estimate(const Word& word) override { return model_.unigram(word); }

  void score(const Lexicon& lexicon, const std::vector<Ngram>& ngrams, float* scores) override {
    const size_t last = model_.shape.order - 1;
    for (const Ngram& ngram : ngrams) {
      for (size_t j = 0; j < last; ++j) history_[j] = lexicon[ngram[j]].word;
      *scores++ = scorer_.score(history_, lexicon[ngram[last]].word);
    }
  }

 private:
  Scorer scorer_;
  const Model& model_;
  Word history_[kMaxOrder];
};

class LocalBackend : public Backend {
 public:
  explicit LocalBackend(const std::string& path) : Backend(kScoreBytes), model_(std::make_shared<Model>(path)) {}

  size_t order() const override { return model_->shape.order; }
  bool is_distant() const override { return false; }
  std::unique_ptr<Source> source() override { return std::make_unique<LocalSource>(Scorer(model_, normalisers_)); }

 private:
  const std::shared_ptr<const Model> model_;
  const std::shared_ptr<FloatCache> normalisers_ = std::make_shared<FloatCache>(kNormaliserBytes);
};

}  // namespace

std::shared_ptr<Backend> open_local(const std::string& path) { return std::make_shared<LocalBackend>(path); }

}  // namespace morphlm
