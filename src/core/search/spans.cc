#include "core/search/spans.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace morphlm {
namespace {

// N-grams that get a call of their own, which nothing waits for. Fewer go with the next that the decoder needs.
constexpr size_t kWorthACall = 24, kExpectedInACall = 1000;
constexpr size_t kPrefetched = 64, kAskedSlots = 1 << 15;

}  // namespace

SpanSearch::SpanSearch(std::shared_ptr<ScoreSources> sources, Respell respell)
    : sources_(std::move(sources)),
      source_(sources_->current_version()),
      scores_(sources_->cache()),
      respell_(respell),
      context_(sources_->order() - 1),
      version_(source_->version()),
      lexicon_(1),
      run_(context_) {
  look_up("<s>");
  look_up("</s>");
  lexicon_[kBeginNumber].oov = false;
  if (!sources_->is_distant()) return;
  forecast_.emplace(state_size(context_ + 1));
  asked_.resize(kAskedSlots);
}

WordNumber SpanSearch::look_up(std::string_view spelling) {
  std::string given(spelling);
  if (const auto found = given_.find(given); found != given_.end()) return found->second;
  std::string own = respell_(spelling, model_->text());
  if (own == "<s>" || own == "</s>") own = given;  // no other word becomes a marker
  const auto [found, is_new] = numbers_.try_emplace(std::move(own), lexicon_.size());
  if (is_new) lexicon_.push_back(source_->look_up(found->first));
  given_.emplace(std::move(given), found->second);
  return found->second;
}

JoinScore SpanSearch::join(const SpanItem* items, size_t count, void* state) {
  JoinScore score{0, 0, lay_out(items, count)};
  if (forecast_) forecast_->observe(items, count);
  wanted_.clear();
  keys_.clear();
  for (const uint32_t start : targets_) {
    keys_.push_back(key(&run_[start]));
    scores_->prefetch(keys_.back());
  }
  for (const WordNumber word : waiting_) score.estimate += estimate(word);
  if (state) write_state(state);
  for (size_t i = 0; i < targets_.size(); ++i) {
    if (float log10; scores_->find(keys_[i], log10)) {
      score.log10 += log10;
    } else {
      wanted_.add(&run_[targets_[i]], keys_[i]);
    }
  }
  if (wanted_.size()) score.log10 += ask();
  return score;
}

// Fills `run_`, `waiting_` and `targets_`. Returns the number of words outside the vocabulary.
uint32_t SpanSearch::lay_out(const SpanItem* items, size_t count) {
  run_.resize(context_);
  waiting_.clear();
  targets_.clear();
  uint32_t oov = 0;
  for (const SpanItem* item = items; item != items + count; ++item) {
    if (item->state) {
      add_span(item->state);
    } else {
      add_word(checked(item->word));
      oov += lexicon_[item->word].oov;
    }
  }
  return oov;
}

WordNumber SpanSearch::checked(WordNumber word) const {
  if (!word || word >= lexicon_.size()) throw std::invalid_argument("a word or a state is not of this search");
  return word;
}

// <s> is not scored, and neither is a second </s>: grammars that write their own markers get the same scores.
void SpanSearch::add_word(WordNumber word) {
  if (word == kBeginNumber) {
    for (size_t j = 0; j < context_; ++j) run_.push_back(word);
    return;
  }
  const size_t start = run_.size() - context_;
  if (!run_[start]) {
    waiting_.push_back(word);
  } else if (word != kEndNumber || run_.back() != kEndNumber) {
    targets_.push_back(start);
  }
  run_.push_back(word);
}

void SpanSearch::add_span(const void* state) {
  const auto word = [state](size_t at) {
    WordNumber found;
    std::memcpy(&found, static_cast<const char*>(state) + at * sizeof found, sizeof found);
    return found;
  };
  for (size_t at = 0; at < context_ && word(at); ++at) add_word(checked(word(at)));
  if (!word(context_)) return;  // a short span is all left edge
  for (size_t at = context_; at < 2 * context_; ++at) run_.push_back(checked(word(at)));
}

void SpanSearch::write_state(void* state) const {
  for (size_t at = 0; at < context_; ++at) {
    const WordNumber left = at < waiting_.size() ? waiting_[at] : 0;
    const WordNumber right = run_[run_.size() - context_ + at];
    std::memcpy(static_cast<char*>(state) + at * sizeof left, &left, sizeof left);
    std::memcpy(static_cast<char*>(state) + (context_ + at) * sizeof right, &right, sizeof right);
  }
}

float SpanSearch::estimate(WordNumber word) {
  Lexeme& lexeme = lexicon_[word];
  if (!std::isnan(lexeme.estimate)) return lexeme.estimate;
  const uint64_t key = mix(~version_, lexeme.key);
  if (scores_->find(key, lexeme.estimate)) return lexeme.estimate;
  lexeme.estimate = source_->estimate(lexicon_, word);
  scores_->insert(key, lexeme.estimate);
  return lexeme.estimate;
}

// Made of the spellings, so that searches share their scores.
uint64_t SpanSearch::key(const WordNumber* ngram) const {
  uint64_t sum = 0;
  for (size_t j = 0; j <= context_; ++j) sum = sum * 0x9E3779B97F4A7C15ULL + lexicon_[ngram[j]].key;
  return mix(version_, sum);
}

void SpanSearch::Batch::add(const WordNumber* ngram, uint64_t key) {
  ngrams.words.insert(ngrams.words.end(), ngram, ngram + ngrams.order);
  keys.push_back(key);
}

void SpanSearch::Batch::clear() {
  ngrams.words.clear();
  keys.clear();
}

// Starts on `batch`, and leaves it empty. Nothing else may be under way.
void SpanSearch::send(Batch& batch) {
  std::swap(sent_, batch);
  source_->announce(lexicon_, sent_.ngrams);
}

// Puts the scores of what was sent into `answers_` and the cache. Even if that fails, it is no longer under way.
void SpanSearch::receive() {
  answers_.resize(sent_.size());
  const struct Emptier {
    Batch& batch;
    ~Emptier() { batch.clear(); }
  } emptier{sent_};
  source_->score(lexicon_, sent_.ngrams, answers_.data());
  for (size_t i = 0; i < sent_.size(); ++i) scores_->insert(sent_.keys[i], answers_[i]);
}

// The sum of the wanted scores. It waits for at most one new call of the source.
double SpanSearch::ask() {
  double sum = 0;
  if (sent_.size()) {
    receive();
    sum = take_known();
  }
  const auto visit = [this](const SpanItem* items, size_t count) { guess(items, count); };
  const size_t needed = wanted_.size();
  if (needed && is_distant()) {
    for (const uint64_t key : wanted_.keys) note_asked(key);
    if (forecast_) forecast_->foresee_next(visit);
    sift_guesses();
    for (size_t i = 0; i < later_.size(); ++i) wanted_.add(later_[i], later_.keys[i]);
    later_.clear();
  }
  if (needed) send(wanted_);
  if (forecast_) {  // while the call is under way
    forecast_->foresee_later(visit);
    sift_guesses();
  }
  if (needed) receive();
  sum = std::accumulate(answers_.begin(), answers_.begin() + needed, sum);
  if (later_.size() >= kWorthACall) send(later_);
  return sum;
}

// Takes those that are in the cache by now out of `wanted_`, and returns their sum.
double SpanSearch::take_known() {
  double sum = 0;
  std::swap(wanted_, sent_);  // which is empty, and so can hold them meanwhile
  for (size_t i = 0; i < sent_.size(); ++i) {
    if (float log10; scores_->find(sent_.keys[i], log10)) {
      sum += log10;
    } else {
      wanted_.add(sent_[i], sent_.keys[i]);
    }
  }
  sent_.clear();
  return sum;
}

void SpanSearch::expect(const SpanItem* items, size_t count) {
  if (!is_distant()) return;
  forecast_.reset();
  guess(items, count);
  if (guesses_.size() >= kPrefetched) sift_guesses();
  if (later_.size() < kExpectedInACall) return;
  if (sent_.size()) receive();
  send(later_);
}

// Notes the key, and says whether it is new to the notes.
bool SpanSearch::note_asked(uint64_t key) {
  const uint64_t before = std::exchange(asked_[key % kAskedSlots], key >> 32);
  return before != key >> 32;
}

// Gathers guesses before the known ones are dropped, so that the reads of the large cache overlap.
void SpanSearch::guess(const SpanItem* items, size_t count) {
  lay_out(items, count);
  for (const uint32_t start : targets_) {
    const uint64_t guessed = key(&run_[start]);
    if (!note_asked(guessed)) continue;
    scores_->prefetch(guessed);
    guesses_.add(&run_[start], guessed);
  }
}

void SpanSearch::sift_guesses() {
  for (size_t i = 0; i < guesses_.size(); ++i) {
    if (float known; scores_->find(guesses_.keys[i], known)) continue;
    later_.add(guesses_[i], guesses_.keys[i]);
  }
  guesses_.clear();
}

}  // namespace morphlm
