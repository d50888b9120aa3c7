#include "search.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <unordered_set>

namespace morphlm {

Search::Search(std::shared_ptr<Backend> backend)
    : backend_(std::move(backend)),
      source_(backend_->source()),
      context_(backend_->order() - 1),
      version_(source_->version()),
      lexicon_(1),
      run_(context_) {
  look_up("<s>");
  look_up("</s>");
  lexicon_[MORPHLM_BOS].oov = false;
  if (backend_->is_distant()) forecast_.emplace(state_size(context_ + 1));
}

morphlm_word Search::look_up(std::string_view spelling) {
  const auto [found, is_new] = numbers_.try_emplace(std::string(spelling), lexicon_.size());
  if (is_new) lexicon_.push_back(source_->look_up(found->first));
  return found->second;
}

morphlm_score Search::join(const morphlm_item* items, size_t count, void* state) {
  morphlm_score score{0, 0, lay_out(items, count)};
  if (forecast_) forecast_->observe(items, count);
  wanted_.clear();
  wanted_keys_.clear();
  keys_.clear();
  for (const uint32_t start : targets_) backend_->scores.prefetch(keys_.emplace_back(key(&run_[start])));
  for (const morphlm_word word : waiting_) score.estimate += estimate(word);
  for (size_t at = 0; state && at < context_; ++at) {
    const morphlm_word left = at < waiting_.size() ? waiting_[at] : 0, right = run_[run_.size() - context_ + at];
    std::memcpy(static_cast<char*>(state) + at * sizeof left, &left, sizeof left);
    std::memcpy(static_cast<char*>(state) + (context_ + at) * sizeof right, &right, sizeof right);
  }
  for (size_t i = 0; i < targets_.size(); ++i) {
    if (float log10; backend_->scores.find(keys_[i], log10)) {
      score.log10 += log10;
    } else {
      want(&run_[targets_[i]], keys_[i]);
    }
  }
  if (!wanted_.empty()) score.log10 += ask();
  return score;
}

// Fills `run_`, `waiting_` and `targets_`. Returns the number of words outside the vocabulary.
uint32_t Search::lay_out(const morphlm_item* items, size_t count) {
  run_.resize(context_);
  waiting_.clear();
  targets_.clear();
  uint32_t oov = 0;
  for (const morphlm_item* item = items; item != items + count; ++item) {
    if (item->state) {
      add_span(item->state);
    } else {
      add_word(checked(item->word));
      oov += lexicon_[item->word].oov;
    }
  }
  return oov;
}

morphlm_word Search::checked(morphlm_word word) const {
  if (!word || word >= lexicon_.size()) throw std::invalid_argument("a word or a state is not of this search");
  return word;
}

// <s> is not scored, and neither is a second </s>: grammars that write their own markers get the same scores.
void Search::add_word(morphlm_word word) {
  if (word == MORPHLM_BOS) {
    for (size_t j = 0; j < context_; ++j) run_.push_back(word);
    return;
  }
  const size_t start = run_.size() - context_;
  if (!run_[start]) {
    waiting_.push_back(word);
  } else if (word != MORPHLM_EOS || run_.back() != MORPHLM_EOS) {
    targets_.push_back(start);
  }
  run_.push_back(word);
}

void Search::add_span(const void* state) {
  const auto word = [state](size_t at) {
    morphlm_word found;
    std::memcpy(&found, static_cast<const char*>(state) + at * sizeof found, sizeof found);
    return found;
  };
  for (size_t at = 0; at < context_ && word(at); ++at) add_word(checked(word(at)));
  if (!word(context_)) return;  // a short span is all left edge
  for (size_t at = context_; at < 2 * context_; ++at) run_.push_back(checked(word(at)));
}

float Search::estimate(morphlm_word word) {
  Lexeme& lexeme = lexicon_[word];
  if (std::isnan(lexeme.estimate) && !backend_->scores.find(mix(~version_, lexeme.word.key), lexeme.estimate)) {
    backend_->scores.insert(mix(~version_, lexeme.word.key), lexeme.estimate = source_->estimate(lexeme.word));
  }
  return lexeme.estimate;
}

// Made of the spellings, so that searches share their scores.
uint64_t Search::key(const morphlm_word* ngram) const {
  uint64_t sum = 0;
  for (size_t j = 0; j <= context_; ++j) sum = sum * 0x9E3779B97F4A7C15ULL + lexicon_[ngram[j]].word.key;
  return mix(version_, sum);
}

void Search::want(const morphlm_word* ngram, uint64_t key) {
  std::copy_n(ngram, context_ + 1, wanted_.emplace_back().begin());
  wanted_keys_.push_back(key);
}

// Gathers all guesses before it drops the known ones, so that the reads of the large cache overlap.
void Search::want_foreseen() {
  std::unordered_set<uint64_t> asked(wanted_keys_.begin(), wanted_keys_.end());
  size_t kept = wanted_.size();
  forecast_->foresee([this](const morphlm_item* items, size_t count) {
    lay_out(items, count);
    for (const uint32_t start : targets_) {
      want(&run_[start], key(&run_[start]));
      backend_->scores.prefetch(wanted_keys_.back());
    }
  });
  for (size_t i = kept; i < wanted_.size(); ++i) {
    if (float known; backend_->scores.find(wanted_keys_[i], known) || !asked.insert(wanted_keys_[i]).second) continue;
    wanted_[kept] = wanted_[i];
    wanted_keys_[kept++] = wanted_keys_[i];
  }
  wanted_.resize(kept);
}

// The sum of the wanted scores, in one call of the source.
double Search::ask() {
  const size_t needed = wanted_.size();
  if (forecast_) want_foreseen();
  answers_.resize(wanted_.size());
  source_->score(lexicon_, wanted_, answers_.data());
  for (size_t i = 0; i < wanted_.size(); ++i) backend_->scores.insert(wanted_keys_[i], answers_[i]);
  return std::accumulate(answers_.begin(), answers_.begin() + needed, 0.0);
}

}  // namespace morphlm
