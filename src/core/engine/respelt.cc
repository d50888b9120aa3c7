#include "core/engine/respelt.h"

#include <cmath>

#include "core/engine/clean_text.h"
#include "core/engine/lazy.h"

namespace morphlm {
namespace {

LanguageModel::Facts facts_of(const LanguageModel& model) {
  LanguageModel::Facts facts = model.facts();
  facts.kind = "respelt";
  facts.order = model.order();
  return facts;
}

class Respelt : public LanguageModel {
 public:
  Respelt(SharedModel model, Swaps swaps)
      : LanguageModel(facts_of(*model)), model_(std::move(model)), swaps_(std::move(swaps)) {
    for (const auto& [word, other] : swaps_) views_.emplace(word, other);
  }

  WordList vocabulary() const override { return swapped(model_->vocabulary(), vocabulary_); }
  TokenScores score_ngrams(const Runs& ngrams) const override { return model_->score_ngrams(swapped(ngrams)); }

  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override {
    return model_->novelty(swapped(histories), besides ? swapped(besides, besides_) : nullptr);
  }

  Distributions distributions(const Runs& histories) const override {
    Distributions all = model_->distributions(swapped(histories));
    all.words = swapped(all.words, vocabulary_);
    return all;
  }

  std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const override {
    std::vector<std::string> drawn = model_->draw(swapped(histories), seeds);
    for (std::string& word : drawn) word = std::string(swapped(word));
    return drawn;
  }

  std::string draw_unseen(const Words& history, uint64_t seed) const override {
    return std::string(swapped(model_->draw_unseen(swapped(history), seed)));
  }

  std::unique_ptr<NgramScorer> ngram_scorer() const override { return std::make_unique<SwappingScorer>(*this); }

 private:
  struct SwappingScorer : NgramScorer {
    explicit SwappingScorer(const Respelt& owner) : owner(owner), scorer(owner.model_->ngram_scorer()) {}
    bool add(std::string_view spelling) override { return scorer->add(owner.swapped(spelling)); }
    float score(const uint32_t* ngram, size_t count) override { return scorer->score(ngram, count); }

    const Respelt& owner;
    const std::unique_ptr<NgramScorer> scorer;
  };

  struct SwappedList {
    WordList from, to;
  };

  std::string_view swapped(std::string_view word) const {
    const auto found = views_.find(word);
    return found == views_.end() ? word : found->second;
  }

  Words swapped(Words words) const {
    for (std::string_view& word : words) word = swapped(word);
    return words;
  }

  Runs swapped(const Runs& runs) const { return {swapped(runs.words), runs.ends}; }

  // The same list for as long as `words` is the same.
  WordList swapped(const WordList& words, const Lazy<SwappedList>& last) const {
    const auto swap = [&] {
      return std::make_shared<SwappedList>(SwappedList{words, word_list(swapped(Words(words->begin(), words->end())))});
    };
    return last.get(swap, [&](const SwappedList& known) { return known.from == words; })->to;
  }

  const SharedModel model_;
  const Swaps swaps_;
  std::unordered_map<std::string_view, std::string_view> views_;  // of `swaps_`
  Lazy<SwappedList> vocabulary_, besides_;
};

}  // namespace

Swaps swaps_for(const LanguageModel& model, const TextSettings& shared, Host& host) {
  if (!shared.cleans() || model.text().cleans() || !model.facts().is_listable) return {};
  const WordList words = model.vocabulary();
  std::vector<std::pair<std::string, std::string_view>> spellings;  // a clean word, and the model's
  for (const std::string& word : *words) {
    const std::string clean = is_surely_clean(word) ? word : host.clean(word);
    if (clean != word && clean != kBegin && clean != kEnd && clean != kUnknownWord) spellings.emplace_back(clean, word);
  }
  Runs both;
  for (const auto& [clean, own] : spellings) both.words.insert(both.words.end(), {clean, own});
  for (size_t end = 1; end <= both.words.size(); ++end) both.ends.push_back(end);
  const TokenScores scores = model.score_ngrams(both);
  const auto log10_at = [&](size_t place) { return scores.oov[place] ? -INFINITY : scores.log10[place]; };

  std::unordered_map<std::string_view, size_t> likeliest;  // places in `both`
  for (size_t place = 0; place < both.size(); place += 2) {
    size_t& best = likeliest.try_emplace(both.words[place], place).first->second;
    if (log10_at(place + 1) > log10_at(best)) best = place + 1;
  }
  Swaps swaps;
  for (const auto& [clean, place] : likeliest) {
    if (clean == both.words[place]) continue;
    swaps.emplace(clean, both.words[place]);
    swaps.emplace(both.words[place], clean);
  }
  return swaps;
}

SharedModel respelt(SharedModel model, const TextSettings& shared, Host& host) {
  Swaps swaps = swaps_for(*model, shared, host);
  return swaps.empty() ? model : std::make_shared<Respelt>(model, std::move(swaps));
}

}  // namespace morphlm
