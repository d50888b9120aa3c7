// The back ends for files: one for a .mlm file, and one for an ARPA file or a mixture.
#include "backend.h"
#include "core/engine/mixture.h"
#include "core/neural/scorer.h"
#include "loading.h"

namespace morphlm {
namespace {

// A miss costs only microseconds, so the caches are small enough to stay near the processor.
constexpr size_t kScoreBytes = size_t{4} << 20, kNormaliserBytes = size_t{4} << 20;

class LocalSource : public Source {
 public:
  LocalSource(Scorer scorer, const TextSettings& text)
      : scorer_(std::move(scorer)), model_(scorer_.model()), text_(text) {}

  uint64_t version() const override { return model_.file.fingerprint(); }
  const TextSettings& text() const override { return text_; }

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
  const TextSettings& text_;
  Word history_[kMaxOrder];
};

class LocalBackend : public Backend {
 public:
  LocalBackend(std::shared_ptr<const Model> model, TextSettings text)
      : Backend(kScoreBytes), model_(std::move(model)), text_(std::move(text)) {}

  size_t order() const override { return model_->shape.order; }
  bool is_distant() const override { return false; }

  std::unique_ptr<Source> source() override {
    return std::make_unique<LocalSource>(Scorer(model_, normalisers_), text_);
  }

 private:
  const std::shared_ptr<const Model> model_;
  const TextSettings text_;
  const std::shared_ptr<FloatCache> normalisers_ = std::make_shared<FloatCache>(kNormaliserBytes);
};

// The id of a lexeme's word is its number in the scorer, which has looked it up in every part.
class MixedSource : public Source {
 public:
  MixedSource(MixtureScorer scorer, size_t order, const TextSettings& text)
      : scorer_(std::move(scorer)), order_(order), text_(text) {}

  uint64_t version() const override { return 1; }  // a back end has only one
  const TextSettings& text() const override { return text_; }

  Lexeme look_up(std::string_view spelling) const override {
    const Word word{scorer_.add(spelling), hash_bytes(spelling), spelling};
    return {word, scorer_.score(&word.id, 1), scorer_.is_oov(word.id)};
  }

  float estimate(const Word& word) override { return scorer_.score(&word.id, 1); }

  void score(const Lexicon& lexicon, const std::vector<Ngram>& ngrams, float* scores) override {
    uint32_t words[kMaxOrder];
    for (const Ngram& ngram : ngrams) {
      for (size_t j = 0; j < order_; ++j) words[j] = lexicon[ngram[j]].word.id;
      *scores++ = scorer_.score(words, order_);
    }
  }

 private:
  mutable MixtureScorer scorer_;
  const size_t order_;
  const TextSettings& text_;
};

class MixedBackend : public Backend {
 public:
  explicit MixedBackend(Loaded loaded)
      : Backend(kScoreBytes), mixture_(std::move(loaded.parts)), text_(std::move(loaded.text)) {}

  // A state cannot be empty, so a model of order 1 is given a word of history that it ignores.
  size_t order() const override { return std::max<size_t>(mixture_.order(), 2); }
  bool is_distant() const override { return false; }

  std::unique_ptr<Source> source() override {
    return std::make_unique<MixedSource>(MixtureScorer(mixture_, normalisers_), order(), text_);
  }

 private:
  const Mixture mixture_;
  const TextSettings text_;
  const std::shared_ptr<FloatCache> normalisers_ = std::make_shared<FloatCache>(kNormaliserBytes);
};

}  // namespace

std::shared_ptr<Backend> open_local(const std::string& path) {
  Loaded loaded = load_parts(path);
  const std::vector<Mixture::Part>& parts = loaded.parts;
  if (parts.size() == 1 && parts[0].neural) return std::make_shared<LocalBackend>(parts[0].neural, loaded.text);
  return std::make_shared<MixedBackend>(std::move(loaded));
}

}  // namespace morphlm
