#include "core/search/memory_sources.h"

#include "core/engine/memory/with_memory.h"

namespace morphlm {
namespace {

class MemorySource : public ScoreSource {
 public:
  MemorySource(std::unique_ptr<ScoreSource> model, const Document& document)
      : model_(std::move(model)), document_(document), version_(mix(model_->version(), document.revision())) {}

  uint64_t version() const override { return version_; }
  const TextSettings& text() const override { return model_->text(); }
  void announce(const Lexicon& lexicon, const Ngrams& ngrams) override { model_->announce(lexicon, ngrams); }

  Lexeme look_up(std::string_view spelling) override {
    Lexeme word = model_->look_up(spelling);
    word.estimate = favoured(word.estimate, &spelling, 1);
    return word;
  }

  float estimate(const Lexeme& word) override { return favoured(model_->estimate(word), &word.spelling, 1); }

  void score(const Lexicon& lexicon, const Ngrams& ngrams, float* scores) override {
    model_->score(lexicon, ngrams, scores);
    for (size_t i = 0; i < ngrams.size(); ++i) {
      words_.clear();
      for (const WordNumber* word = ngrams.begin(i); word != ngrams.end(i); ++word) words_.push_back(lexicon[*word].spelling);
      scores[i] = favoured(scores[i], words_.data(), words_.size());
    }
  }

 private:
  float favoured(float log10, const std::string_view* ngram, size_t count) const {
    Document::Shares shares;
    document_.shares(ngram, ngram + count - 1, 1, count - 1, &shares);
    return with_shares(log10, shares);
  }

  const std::unique_ptr<ScoreSource> model_;
  const Document& document_;
  const uint64_t version_;
  Words words_;
};

}  // namespace

MemorySources::MemorySources(std::shared_ptr<ScoreSources> model)
    : document(model->word_facts.get([&] { return word_facts_of(model->unigrams()); })),
      model_(std::move(model)) {}

std::unique_ptr<ScoreSource> MemorySources::current_version() { return std::make_unique<MemorySource>(model_->current_version(), document); }

}  // namespace morphlm
