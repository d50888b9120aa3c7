#include "core/neural/language_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/kernels/random_choice.h"
#include "core/neural/distributions.h"
#include "core/neural/drawing.h"

namespace morphlm {
namespace {

using Loan = ScorerPool::Loan;

constexpr size_t kSentence = 64;  // words for which there is room from the start
constexpr int kEndingsTried = 10, kWordsTried = 2000;

// Writes the order - 1 words that a Scorer takes. `word_at(i)` is word i of the `count` that are known, oldest first.
template <class WordAt>
void write_history(const Model& model, size_t count, WordAt word_at, Word* history) {
  Word padding;
  size_t place = model.shape.order - 1;
  while (place && count && padding.id == Word::kNone) {
    --place;
    --count;
    history[place] = word_at(count);
    if (history[place].id == model.begin.id) padding = model.begin;
  }
  std::fill_n(history, place, padding);
}

void write_history(const Model& model, const std::string_view* first, const std::string_view* last, Word* history) {
  write_history(model, last - first, [&](size_t i) { return model.word(first[i]); }, history);
}

std::vector<Word> padded(const Model& model, const Runs& histories) {
  const size_t positions = model.shape.order - 1;
  std::vector<Word> words(histories.size() * positions);
  for (size_t i = 0; i < histories.size(); ++i) write_history(model, histories.begin(i), histories.end(i), &words[i * positions]);
  return words;
}

// Words waiting to be scored, each after its history.
class Queue {
 public:
  Queue(const ScorerPool& pool, const Model& model) : loan_(pool), model_(model) {
    words_.reserve(kSentence);
    targets_.reserve(kSentence);
    scores_.oov.reserve(kSentence);
  }

  void pad(const Word& padding) { words_.insert(words_.end(), model_.shape.order - 1, padding); }

  void add_history(const std::string_view* first, const std::string_view* last) {
    write_history(model_, first, last, history_);
    for (size_t j = 0; j + 1 < model_.shape.order; ++j) words_.push_back(history_[j]);
  }

  void add_target(const Word& word) {
    targets_.push_back(words_.size());
    words_.push_back(word);
    scores_.oov.push_back(model_.is_oov(word));
    if (word.id == model_.begin.id) pad(word);
  }

  void end_item() {
    scores_.ends.push_back(scores_.oov.size());
    if (targets_.size() >= loan_.scorer().best_batch()) flush();
  }

  TokenScores finish() {
    flush();
    loan_.report_lookups();
    return std::move(scores_);
  }

 private:
  void flush() {
    const size_t done = scores_.log10.size();
    scores_.log10.resize(scores_.oov.size());
    loan_.scorer().score(words_.data(), targets_.data(), targets_.size(), scores_.log10.data() + done);
    words_.clear();
    targets_.clear();
  }

  Loan loan_;
  const Model& model_;
  std::vector<Word> words_;
  std::vector<uint32_t> targets_;
  TokenScores scores_;
  Word history_[kMaxOrder];
};

class NeuralNgramScorer : public NgramScorer {
 public:
  explicit NeuralNgramScorer(std::unique_ptr<Scorer> scorer)
      : scorer_(std::move(scorer)), model_(scorer_->model()), words_{model_.unknown} {}

  bool add(std::string_view spelling) override {
    words_.push_back(model_.word(spelling));
    return !model_.is_oov(words_.back());
  }

  float score(const uint32_t* ngram, size_t count) override {
    write_history(model_, count - 1, [&](size_t i) { return words_[ngram[i]]; }, history_);
    return scorer_->score_anew(history_, words_[ngram[count - 1]]);
  }

 private:
  const std::unique_ptr<Scorer> scorer_;
  const Model& model_;
  std::vector<Word> words_;
  Word history_[kMaxOrder];
};

}  // namespace

NeuralLanguageModel::NeuralLanguageModel(std::shared_ptr<const Model> tables, TextSettings text,
                                         std::shared_ptr<FloatCache> cache, bool normalise)
    : LanguageModel({"neural", tables->shape.order, tables->unseen != nullptr, true, std::move(text), tables->file.fingerprint()}),
      model(tables),
      scorers_(tables, std::move(cache), normalise) {}

WordList NeuralLanguageModel::vocabulary() const {
  return vocabulary_.get([this] {
    const Words words = lines_of(model->file.section("words"));
    if (words.size() != model->shape.words) model->file.damaged("it lists the wrong number of words");
    return word_list(words);
  });
}

TokenScores NeuralLanguageModel::score_ngrams(const Runs& ngrams) const {
  Queue queue(scorers_, *model);
  for (size_t i = 0; i < ngrams.size(); ++i) {
    const std::string_view* const last = ngrams.end(i) - 1;
    queue.add_history(ngrams.begin(i), last);
    queue.add_target(model->word(*last));
    queue.end_item();
  }
  return queue.finish();
}

FullScore NeuralLanguageModel::score_ngram(const std::string_view* words, size_t count) const {
  Loan loan(scorers_);
  Word word{Word::kUnseen, hash_bytes(words[count - 1]), words[count - 1]};
  model->index.prefetch(word.key);
  Word history[kMaxOrder];
  write_history(*model, words, words + count - 1, history);
  word.id = model->index.find(word.key);
  return {loan.scorer().score(history, word), count, model->is_oov(word)};
}

TokenScores NeuralLanguageModel::score_sentences(const Words& sentences, bool bos, bool eos) const {
  Queue queue(scorers_, *model);
  std::vector<Word> words;
  words.reserve(kSentence);
  for (std::string_view sentence : sentences) {
    words.clear();
    for (std::string_view spelling = take_word(sentence); !spelling.empty(); spelling = take_word(sentence)) {
      words.push_back({Word::kUnseen, hash_bytes(spelling), spelling});
      model->index.prefetch(words.back().key);
    }
    queue.pad(bos ? model->begin : Word{});
    for (Word& word : words) {
      word.id = model->index.find(word.key);
      queue.add_target(word);
    }
    if (eos) queue.add_target(model->end);
    queue.end_item();
  }
  return queue.finish();
}

std::vector<float> NeuralLanguageModel::novelty(const Runs& histories, const WordList& besides) const {
  Queue queue(scorers_, *model);
  for (size_t i = 0; i < histories.size(); ++i) {
    queue.add_history(histories.begin(i), histories.end(i));
    queue.add_target(Word{});
    queue.end_item();
  }
  std::vector<float> log10 = queue.finish().log10;
  if (!is_open() || !besides || besides->empty()) return log10;
  const auto listed = shares_of(besides);
  for (size_t i = 0; i < histories.size(); ++i) {
    const std::vector<double> endings = endings_after(histories[i]);
    const double taken = std::inner_product(endings.begin(), endings.end(), listed->by_ending.begin(), 0.0);
    log10[i] += std::log10(std::max(1 - taken, 1e-9));
  }
  return log10;
}

std::shared_ptr<const NeuralLanguageModel::ListedShares> NeuralLanguageModel::shares_of(const WordList& words) const {
  const auto sum = [&] {
    std::vector<double> by_ending(model->unseen->endings);
    for (const std::string& word : *words) {
      if (word.empty() || knows(word)) continue;
      const auto [ln, ending] = model->unseen->spell(word);
      by_ending[ending] += std::exp(ln);
    }
    return std::make_shared<ListedShares>(ListedShares{words, by_ending});
  };
  return listed_shares_.get(sum, [&](const ListedShares& known) { return known.words == words; });
}

std::vector<double> NeuralLanguageModel::endings_after(const Words& words) const {
  Loan loan(scorers_);
  Word history[kMaxOrder];
  write_history(*model, words.data(), words.data() + words.size(), history);
  if (loan.scorer().is_empty(history)) return model->unseen->ending_probabilities(nullptr);
  alignas(64) int16_t storage[kMaxWidth];
  const Quantised p = loan.scorer().predict(history, storage).p;
  return model->unseen->ending_probabilities(&p);
}

Distributions NeuralLanguageModel::distributions(const Runs& histories) const {
  const Distributions all(vocabulary(), histories.size());
  score_vocabulary(Loan(scorers_).scorer(), padded(*model, histories).data(), histories.size(), all.row(0));
  return all;
}

std::vector<std::string> NeuralLanguageModel::draw(const Runs& histories, const std::vector<uint64_t>& seeds) const {
  const WordList words = vocabulary();
  const std::vector<Word> laid_out = padded(*model, histories);
  std::vector<std::string> drawn;
  for (size_t i = 0; i < seeds.size(); ++i) {
    const WordId id = draw_word(Loan(scorers_).scorer(), &laid_out[i * (model->shape.order - 1)], seeds[i]);
    drawn.push_back(spelt_out(words->at(id), histories[i], seeds[i]));
  }
  return drawn;
}

// An ending is drawn, and then words of that ending until one is outside the vocabulary.
std::string NeuralLanguageModel::draw_unseen(const Words& history, uint64_t seed) const {
  if (!is_open()) return "";
  std::vector<double> running = endings_after(history);
  std::partial_sum(running.begin(), running.end(), running.begin());
  Uniform uniform(seed);
  for (int endings = 0; endings < kEndingsTried; ++endings) {
    const uint32_t ending = place_of(running.data(), running.data() + running.size(), uniform());
    for (int words = 0; words < kWordsTried; ++words) {
      seed = next_seed(seed);
      const std::optional<std::string> word = model->unseen->speller.draw(ending, seed);
      if (!word) break;
      if (!word->empty() && *word != kBegin && !knows(*word)) return *word;
    }
  }
  return "";
}

std::optional<double> NeuralLanguageModel::ln_unseen_beginning(std::string_view prefix) const {
  return is_open() ? std::optional(model->unseen->speller.begin(prefix)) : std::nullopt;
}

std::unique_ptr<NgramScorer> NeuralLanguageModel::ngram_scorer() const {
  return std::make_unique<NeuralNgramScorer>(scorers_.new_scorer());
}

void NeuralLanguageModel::likeliest(const Words& words, const WordId* candidates, size_t count, size_t k, float* out) const {
  Word history[kMaxOrder];
  write_history(*model, words.data(), words.data() + words.size(), history);
  score_likeliest(Loan(scorers_).scorer(), history, candidates, count, k, out);
}

void NeuralLanguageModel::describe(const Runs& histories, float* out) const {
  const size_t positions = model->shape.order - 1, width = model->shape.width;
  const std::vector<Word> words = padded(*model, histories);
  std::fill_n(out, histories.size() * (width + 1), 0.0f);
  Loan loan(scorers_);
  for (size_t i = 0; i < histories.size(); ++i) {
    const Word* const history = &words[i * positions];
    if (loan.scorer().is_empty(history)) continue;
    alignas(64) int16_t storage[kMaxWidth];
    const Quantised p = loan.scorer().predict(history, storage).p;
    float* const row = out + i * (width + 1);
    for (size_t k = 0; k < width; ++k) row[k] = p.scale * p.values[k];
    row[width] = std::log(model->counts.blend(history, positions, model->unknown.id).rest);
  }
}

}  // namespace morphlm
