#include "core/engine/memory/document.h"

#include <atomic>
#include <cmath>
#include <mutex>
#include <set>

#include "core/file/hash.h"

namespace morphlm {
namespace {

// All of these were fitted on validation text: Czech in four arrangements, Polish and English.
constexpr double kQuickFading = 150, kSlowFading = 3000, kReturnsFading = 1000;  // tokens, to 1/e
constexpr float kHalfCounted = 3e-4f;                                            // the unigram probability of such a word
constexpr float kRareBelow = 1e-5f, kStillRecent = 0.05f;
constexpr double kPriorRare = 4, kPriorReturned = 0.4;
constexpr float kLeastLnSeen = -4;

// ln λ_k / λ_0 is linear in: ln of what the part has seen; ln of the share of rare words that return; the rarity of the last
// word; and whether the sentence starts.
struct Gate {
  float bias, seen, returning, rarity, start;
};
constexpr Gate kGates[] = {{-5.36f, 0.90f, 0.88f, 0, 0.83f},
                           {-4.38f, 0.09f, 0.09f, 0, 0.36f},
                           {-3.54f, 0.23f, 0.62f, 0, 0.49f},
                           {-4.02f, 0.48f, 0.38f, 3.32f, -0.92f},
                           {-2.30f, 0.16f, 0.32f, 1.38f, -0.72f}};

float rarity_of(const WordFacts::Known& known) { return 1 / (1 + known.unigram / kHalfCounted); }
float ln_seen(double total) { return std::max(std::log(static_cast<float>(total)), kLeastLnSeen); }

// Of the last word of a history, and of the last two. `<s>` is both.
std::pair<uint64_t, uint64_t> history_keys(const Stemmed* older, const Stemmed& last) {
  const uint64_t pair = mix(1, last.keys[0]);
  if (last.spelling == kBegin) return {pair, mix(pair, 1)};
  return {pair, older ? mix(pair, older->keys[0]) : 0};
}

std::atomic<uint64_t> revisions = 0;

}  // namespace

void Document::remember(std::string_view sentence) {
  std::deque<std::string_view> words;
  for (std::string_view word = take_word(sentence); !word.empty(); word = take_word(sentence)) {
    if (word.size() > kLongestWord || word == kBegin || word == kEnd) word = kUnknownWord;
    words.push_back(word);
    if (words.size() == kKeptTokens) words.pop_front();
  }
  if (words.empty()) return;
  std::string text;
  for (const std::string_view word : words) (text += word) += ' ';

  const std::unique_lock lock(mutex_);
  count(text, true);
  state_.sentences.push_back(std::move(text));
  if (tokens_ >= kMostTokens) {
    for (; tokens_ > kKeptTokens; state_.sentences.pop_front()) {
      tokens_ -= std::count(state_.sentences[0].begin(), state_.sentences[0].end(), ' ') + 1;
    }
    count_again();
  }
  set_odds();
}

Document::State Document::state() const {
  const std::shared_lock lock(mutex_);
  return state_;
}

void Document::restore(const State& state) {
  const std::unique_lock lock(mutex_);
  state_ = state;
  count_again();
  set_odds();
}

uint64_t Document::revision() const {
  const std::shared_lock lock(mutex_);
  return revision_;
}

void Document::count_again() {
  tokens_ = 0;
  scales_ = {};
  std::fill_n(totals_, kPairs, Total{});
  words_.clear();
  stems_.clear();
  histories_.clear();
  followers_.clear();
  for (const std::string& sentence : state_.sentences) count(sentence, false);
}

// A literal `<unk>` is only history.
void Document::count(std::string_view sentence, bool is_new) {
  Words words{kBegin};
  for (std::string_view word = take_word(sentence); !word.empty(); word = take_word(sentence)) words.push_back(word);
  words.push_back(kEnd);
  const std::vector<Token> tokens = tokens_of(words.data(), words.data() + words.size());
  static const double fading = std::exp(-1 / kReturnsFading);
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const Token& word = tokens[i];
    for (size_t k = 0; k < word.stems; ++k) facts_->prefetch_stem(word.keys[k]);
    if (!is_new) continue;
    const bool is_rare = word.known.unigram < kRareBelow && word.letters > 2;
    state_.rare = fading * state_.rare + is_rare;
    state_.returned = fading * state_.returned + (is_rare && words_[word.keys[0]].recent > kStillRecent * scales_.quick);
  }
  for (size_t i = 1; i < tokens.size(); ++i) {
    const Token& word = tokens[i];
    if (word.spelling == kUnknownWord) continue;
    const float rarity = rarity_of(word.known);
    count_word(word, rarity);
    const double weight = std::sqrt(rarity) * scales_.slow;
    const auto [pair, triple] = history_keys(i > 1 ? &tokens[i - 2] : nullptr, tokens[i - 1]);
    for (const uint64_t history : {pair, triple}) {
      Total& total = histories_.entry(history);
      total = {total.all + weight, total.unseen + weight * !word.known.weight};
      followers_.entry(mix(history, word.keys[0])) += weight;
    }
  }
  tokens_ += tokens.size() - 1;
  scales_ = {std::exp(tokens_ / kQuickFading), std::exp(tokens_ / kSlowFading)};
}

void Document::count_word(const Token& word, double rarity) {
  const double quick = rarity * scales_.quick, slow = rarity * scales_.slow;
  const auto add_to = [&](Part part, double weight, bool is_known) {
    totals_[part] = {totals_[part].all + weight, totals_[part].unseen + weight * !is_known};
  };
  OfWord& counts = words_.entry(word.keys[0]);
  counts = {counts.recent + quick, counts.all + slow};
  add_to(kRecent, quick, word.known.weight);
  add_to(kAll, slow, word.known.weight);
  for (size_t k = 0; k < word.stems; ++k) {
    const float weight = facts_->weight_of_stem(word.keys[k]);
    if (weight) {
      stems_.entry(word.keys[k]).of_known += quick / weight;
    } else if (!facts_->endings_after(word.last_letter(k)).empty()) {
      stems_.entry(word.keys[k]).of_unseen += quick;
    } else {
      continue;
    }
    add_to(kStems, quick, weight);
  }
}

void Document::set_odds() {
  revision_ = ++revisions;
  const float returning = std::log((state_.returned + kPriorReturned) / (state_.rare + kPriorRare));
  for (size_t k = 0; k < kParts; ++k) ln_odds_[k] = kGates[k].bias + kGates[k].returning * returning;
  for (size_t k = 0; k < kPairs; ++k) {
    const double seen = totals_[k].all / (k == kAll ? scales_.slow : scales_.quick);
    odds_[0][k] = seen ? std::exp(ln_odds_[k] + kGates[k].seen * ln_seen(seen)) : 0;
    odds_[1][k] = odds_[0][k] * std::exp(kGates[k].start);
  }
}

std::vector<Document::Token> Document::tokens_of(const std::string_view* first, const std::string_view* last) const {
  std::vector<Token> tokens;
  tokens.reserve(last - first);
  for (std::pair<uint64_t, uint64_t> history; first != last; ++first) {
    const Token& word = tokens.emplace_back(*first);
    facts_->prefetch(word);
    words_.prefetch(word.keys[0]);
    for (size_t k = 0; k < word.stems; ++k) stems_.prefetch(word.keys[k]);
    for (const uint64_t key : {history.first, history.second}) followers_.prefetch(mix(key, word.keys[0]));
    history = history_keys(tokens.size() > 1 ? &word - 1 : nullptr, word);
    for (const uint64_t key : {history.first, history.second}) histories_.prefetch(key);
  }
  for (Token& word : tokens) word.known = facts_->of(word);
  return tokens;
}

Document::Context Document::context_of(const std::string_view* first, const std::string_view* last) const {
  const std::vector<Token> history = tokens_of(last - std::min<size_t>(last - first, 2), last);
  return context_of(history.data(), history.data() + history.size());
}

Document::Context Document::context_of(const Token* first, const Token* last) const {
  const bool starts = first != last && last[-1].spelling == kBegin;
  Context context{};
  double sum = 1;
  const auto add = [&](size_t k, double odds, const Total& total) {
    context.factors[k] = odds / total.all;
    context.unseen += context.factors[k] * total.unseen;
    sum += odds;
  };
  for (size_t k = 0; k < kPairs; ++k) {
    if (totals_[k].all) add(k, odds_[starts][k], totals_[k]);
  }
  if (first != last) std::tie(context.pair, context.triple) = history_keys(last - first > 1 ? last - 2 : nullptr, last[-1]);
  for (const Part k : {kPairs, kTriples}) {
    const uint64_t key = k == kPairs ? context.pair : context.triple;
    const Total total = key ? histories_[key] : Total{};
    if (!total.all) break;
    const float of_last = starts ? kGates[k].start : kGates[k].rarity * rarity_of(last[-1].known);
    add(k, std::exp(ln_odds_[k] + kGates[k].seen * ln_seen(total.all / scales_.slow) + of_last), total);
  }
  context.kept = 1 / sum;
  context.unseen *= context.kept;
  for (double& factor : context.factors) factor *= context.kept;
  return context;
}

double Document::added(const Context& context, const Token& word) const {
  const double* const factors = context.factors;
  double by_stems = 0;
  for (size_t k = 0; k < word.stems; ++k) {
    const auto [of_known, of_unseen] = stems_[word.keys[k]];
    by_stems += of_known * word.known.weight;
    if (of_unseen) by_stems += of_unseen * facts_->share_of_ending(word.from_last_letter(k));
  }
  double sum = factors[kStems] * by_stems;
  const auto [recent, all] = words_[word.keys[0]];
  if (!all) return sum;
  if (factors[kPairs]) sum += factors[kPairs] * followers_[mix(context.pair, word.keys[0])];
  if (factors[kTriples]) sum += factors[kTriples] * followers_[mix(context.triple, word.keys[0])];
  return sum + factors[kRecent] * recent + factors[kAll] * all;
}

void Document::shares(const std::string_view* first, const std::string_view* words, size_t count, size_t before, Shares* out) const {
  before = std::min<size_t>(before, 2);
  const size_t lead = std::min<size_t>(words - first, before);
  const std::shared_lock lock(mutex_);
  const std::vector<Token> tokens = tokens_of(words - lead, words + count);
  for (size_t i = lead; i < tokens.size(); ++i) {
    const Context context = context_of(&tokens[i - std::min(i, before)], &tokens[i]);
    out[i - lead] = {context.kept, added(context, tokens[i])};
  }
}

double Document::added_to(const std::string_view* first, const std::string_view* last, const Words& words, double* out) const {
  const std::shared_lock lock(mutex_);
  const Context context = context_of(first, last);
  for (const Token& word : tokens_of(words.data(), words.data() + words.size())) *out++ = added(context, word);
  return context.kept;
}

Document::Shares Document::of_unseen(const std::string_view* first, const std::string_view* last) const {
  const std::shared_lock lock(mutex_);
  const Context context = context_of(first, last);
  return {context.kept, context.unseen};
}

std::vector<size_t> Document::favoured_among(const std::vector<std::string>& words) const {
  const std::shared_lock lock(mutex_);
  std::vector<size_t> places;
  for (size_t place = 0; place < words.size(); ++place) {
    const Stemmed word(words[place]);
    const auto is_counted = [&](uint64_t key) { return stems_[key].of_known || stems_[key].of_unseen; };
    if (words_[word.keys[0]].all || std::any_of(word.keys, word.keys + word.stems, is_counted)) places.push_back(place);
  }
  return places;
}

std::vector<std::string> Document::unseen_words(bool guesses) const {
  const std::shared_lock lock(mutex_);
  std::set<std::string_view> spellings;
  for (std::string_view sentence : state_.sentences) {
    for (std::string_view word = take_word(sentence); !word.empty(); word = take_word(sentence)) {
      if (word != kUnknownWord && !facts_->of(Stemmed(word)).weight) spellings.insert(word);
    }
  }
  std::set<std::string> words(spellings.begin(), spellings.end());
  for (const std::string_view spelling : spellings) {
    const Stemmed word(spelling);
    for (size_t k = 0; guesses && k < word.stems; ++k) {
      if (!stems_[word.keys[k]].of_unseen) continue;
      for (const std::string& ending : facts_->endings_after(word.last_letter(k))) words.insert(std::string(word.stem(k)) + ending);
    }
  }
  return {words.begin(), words.end()};
}

}  // namespace morphlm
