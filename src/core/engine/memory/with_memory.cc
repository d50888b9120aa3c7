#include "core/engine/memory/with_memory.h"

#include <cmath>
#include <numeric>

#include "core/engine/lazy.h"
#include "core/kernels/random_choice.h"

namespace morphlm {
namespace {

LanguageModel::Facts facts_of(const LanguageModel& model) {
  LanguageModel::Facts facts = model.facts();
  facts.kind = "memory";
  return facts;
}

class WithMemory : public LanguageModel {
 public:
  WithMemory(SharedModel model, std::shared_ptr<const Document> document)
      : LanguageModel(facts_of(*model)), model_(std::move(model)), document_(std::move(document)) {}

  size_t order() const override { return model_->order(); }
  WordList vocabulary() const override { return model_->vocabulary(); }
  bool knows(std::string_view word) const override { return model_->knows(word); }

  TokenScores score_ngrams(const Runs& ngrams) const override {
    TokenScores scores = model_->score_ngrams(ngrams);
    const size_t before = order() - 1;
    for (size_t i = 0; i < ngrams.size(); ++i) favour(ngrams.begin(i), ngrams.end(i) - 1, 1, before, &scores.log10[i]);
    return scores;
  }

  FullScore score_ngram(const std::string_view* words, size_t count) const override {
    FullScore score = model_->score_ngram(words, count);
    favour(words, words + count - 1, 1, order() - 1, &score.log10);
    return score;
  }

  TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const override {
    TokenScores scores = model_->score_sentences(sentences, bos, eos);
    const size_t before = order() - 1;
    float* log10 = scores.log10.data();
    Words words;
    for (std::string_view sentence : sentences) {
      words.assign(bos, kBegin);
      for (std::string_view word = take_word(sentence); !word.empty(); word = take_word(sentence)) words.push_back(word);
      if (eos) words.push_back(kEnd);
      favour(words.data(), words.data() + bos, words.size() - bos, before, log10);
      log10 += words.size() - bos;
    }
    return scores;
  }

  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override {
    std::vector<float> log10 = model_->novelty(histories, besides);
    Words listed;
    for (const size_t place : besides ? document_->favoured_among(*besides) : std::vector<size_t>{}) {
      if (!knows((*besides)[place])) listed.push_back((*besides)[place]);
    }
    std::vector<double> added(listed.size());
    const size_t before = order() - 1;
    for (size_t i = 0; i < histories.size(); ++i) {
      const std::string_view *const last = histories.end(i), *const first = within(histories.begin(i), last, before);
      const auto [kept, unseen] = document_->of_unseen(first, last);
      if (!listed.empty()) document_->added_to(first, last, listed, added.data());
      log10[i] = with_shares(log10[i], {kept, std::max(unseen - std::accumulate(added.begin(), added.end(), 0.0), 0.0)});
    }
    return log10;
  }

  // `<unk>` gets what the known words leave of the document's share.
  Distributions distributions(const Runs& histories) const override {
    const Distributions all = model_->distributions(histories);
    const auto favoured = favoured_in(all.words);
    std::vector<double> added(favoured->words.size());
    const size_t before = order() - 1;
    for (size_t i = 0; i < histories.size(); ++i) {
      const std::string_view* const last = histories.end(i);
      const double kept = document_->added_to(within(histories.begin(i), last, before), last, favoured->words, added.data());
      float* const row = all.row(i);
      const float shift = std::log10(kept);
      for (size_t w = 0; w < all.words->size(); ++w) row[w] += shift;
      for (size_t n = 0; n < added.size(); ++n) row[favoured->places[n]] = with_shares(row[favoured->places[n]], {1, added[n]});
      const double unseen = std::max(1 - kept - std::accumulate(added.begin(), added.end(), 0.0), 0.0);
      if (favoured->unknown < all.words->size()) row[favoured->unknown] = with_shares(row[favoured->unknown], {1, unseen});
    }
    return all;
  }

  std::string draw_unseen(const Words& history, uint64_t seed) const override {
    const std::vector<std::string> words = document_->unseen_words(true);
    const std::string_view *const last = history.data() + history.size(), *const first = within(history.data(), last, order() - 1);
    std::vector<double> running(words.size() + 1);
    const double kept = document_->added_to(first, last, {words.begin(), words.end()}, running.data());
    running.back() = kept * std::pow(10.0, model_->novelty({history, {history.size()}}, nullptr)[0]);
    std::partial_sum(running.begin(), running.end(), running.begin());
    const size_t place = place_of(running.data(), running.data() + running.size(), Uniform(seed)());
    return place < words.size() ? words[place] : model_->draw_unseen(history, next_seed(seed));
  }

  std::optional<double> ln_unseen_beginning(std::string_view prefix) const override { return model_->ln_unseen_beginning(prefix); }
  SharedModel base() const override { return model_; }
  uint64_t revision() const override { return mix(model_->revision(), document_->revision()); }

  std::vector<std::string> favoured_words() const override {
    std::vector<std::string> words = model_->favoured_words();
    for (std::string& word : document_->unseen_words(false)) words.push_back(std::move(word));
    const auto favoured = favoured_in(vocabulary());
    words.insert(words.end(), favoured->words.begin(), favoured->words.end());
    return words;
  }

 private:
  // The words of a vocabulary to which one revision of the document adds anything.
  struct Favoured {
    WordList vocabulary;
    uint64_t revision;
    size_t unknown;  // the place of `<unk>`
    std::vector<size_t> places = {};
    Words words = {};
  };

  static const std::string_view* within(const std::string_view* first, const std::string_view* last, size_t most) {
    return last - std::min<size_t>(last - first, most);
  }

  // In a closed model, `<unk>` is all the words that it lacks.
  void favour(const std::string_view* first, const std::string_view* words, size_t count, size_t before, float* log10) const {
    constexpr size_t kAtOnce = 128;
    Document::Shares shares[kAtOnce];
    for (size_t i = 0; i < count; ++i) {
      if (i % kAtOnce == 0) document_->shares(first, words + i, std::min(kAtOnce, count - i), before, shares);
      const bool is_all_unseen = !is_open() && words[i] == kUnknownWord;
      log10[i] = with_shares(log10[i], is_all_unseen ? document_->of_unseen(within(first, words + i, before), words + i) : shares[i % kAtOnce]);
    }
  }

  std::shared_ptr<const Favoured> favoured_in(const WordList& vocabulary) const {
    const uint64_t revision = document_->revision();
    const auto find = [&] {
      const size_t unknown = std::find(vocabulary->begin(), vocabulary->end(), kUnknownWord) - vocabulary->begin();
      const auto found = std::make_shared<Favoured>(Favoured{vocabulary, revision, unknown});
      for (const size_t place : document_->favoured_among(*vocabulary)) {
        if (place == unknown) continue;
        found->places.push_back(place);
        found->words.push_back((*vocabulary)[place]);
      }
      return found;
    };
    return favoured_.get(find, [&](const Favoured& known) { return known.vocabulary == vocabulary && known.revision == revision; });
  }

  const SharedModel model_;
  const std::shared_ptr<const Document> document_;
  Lazy<Favoured> favoured_;
};

}  // namespace

std::shared_ptr<const WordFacts> word_facts_of(const Distributions& unigrams) {
  return std::make_shared<WordFacts>(*unigrams.words, unigrams.row(0));
}

SharedModel with_memory(SharedModel model, std::shared_ptr<const Document> document) {
  return std::make_shared<WithMemory>(std::move(model), std::move(document));
}

// Floats are quicker, and hold all but the least likely words.
float with_shares(float log10, Document::Shares shares) {
  constexpr float kLog10OfE = M_LOG10E, kLn10 = M_LN10;
  if (!shares.added) return log10 + kLog10OfE * std::log(static_cast<float>(shares.kept));
  if (log10 < -30) return std::log10(shares.kept * std::pow(10.0, log10) + shares.added);
  return kLog10OfE * std::log(static_cast<float>(shares.kept * std::exp(kLn10 * log10) + shares.added));
}

}  // namespace morphlm
