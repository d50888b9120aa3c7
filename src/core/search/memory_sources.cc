#include "core/search/memory_sources.h"

#include "core/engine/memory/with_memory.h"

namespace morphlm {
namespace {

class MemorySource : public ScoreSource {
 public:
  MemorySource(std::unique_ptr<ScoreSource> model, SharedModel remembering, const Document& document)
      : model_(std::move(model)),
        remembering_(std::move(remembering)),
        document_(document),
        version_(mix(model_->version(), document.revision())) {}

  uint64_t version() const override { return version_; }
  SharedModel language_model() const override { return remembering_; }
  void announce(const Lexicon& lexicon, const Ngrams& ngrams) override { model_->announce(lexicon, ngrams); }

  Lexeme look_up(std::string_view spelling) override {
    Lexeme word = model_->look_up(spelling);
    word.estimate = favoured(word.estimate, &spelling, 1);
    return word;
  }

  float estimate(const Lexicon& lexicon, WordNumber word) override {
    return favoured(model_->estimate(lexicon, word), &lexicon[word].spelling, 1);
  }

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
    document_.shares(ngram, ngram + count - 1, 1, before_, &shares);
    return with_shares(log10, shares);
  }

  const std::unique_ptr<ScoreSource> model_;
  const SharedModel remembering_;
  const size_t before_ = remembering_->order() - 1;  // terms may make an n-gram longer
  const Document& document_;
  const uint64_t version_;
  Words words_;
};

}  // namespace

MemorySources::MemorySources(std::shared_ptr<ScoreSources> model)
    : document(std::make_shared<Document>(model->word_facts.get([&] { return word_facts_of(model->language_model()->unigrams()); }))),
      model_(std::move(model)) {}

std::unique_ptr<ScoreSource> MemorySources::current_version() {
  std::unique_ptr<ScoreSource> source = model_->current_version();
  SharedModel remembering = remembering_.of(source->language_model(), [&](SharedModel base) { return with_memory(base, document); });
  return std::make_unique<MemorySource>(std::move(source), std::move(remembering), *document);
}

}  // namespace morphlm
