#include "core/engine/mixture.h"

#include <algorithm>
#include <cmath>
#include <utility>


namespace morphlm {
namespace {

std::vector<std::string_view> words_in(std::string_view lines) {
  std::vector<std::string_view> words;
  for (size_t start = 0, stop; start < lines.size(); start = stop + 1) {
    stop = std::min(lines.find('\n', start), lines.size());
    if (const std::string_view word = lines.substr(start, stop - start); word != "<s>") words.push_back(word);
  }
  return words;
}

// log10 of what an open model gives, with no history, to all strings but its own words and these.
float outside(const Mixture::Part& part, const std::vector<std::string_view>& words) {
  const Model& model = *part.neural;
  const float novelty = model.unigram(Word{});
  double taken = 0;
  for (const std::string_view spelling : words) {
    const Word word = model.word(part.swapped(spelling));
    if (model.is_oov(word)) taken += std::pow(10.0, model.unigram(word) - novelty);
  }
  return novelty + std::log10(std::max(1 - taken, 1e-9));
}

std::vector<MixtureRule::Part> describe(const std::vector<Mixture::Part>& parts) {
  std::vector<MixtureRule::Part> described;
  size_t open = 0;
  for (const Mixture::Part& part : parts) {
    described.push_back({part.share, part.neural && part.neural->unseen, 1, 0, part.times});
    open += described.back().open;
  }
  if (parts.size() == 1 || open == parts.size()) return described;

  BackoffWords all;
  std::vector<size_t> sizes;
  for (const Mixture::Part& part : parts) {
    const std::vector<std::string_view> words = part.vocabulary();
    sizes.push_back(words.size());
    for (const std::string_view word : words) {
      if (word != "<unk>" && all.find(word) == BackoffWords::kUnknown) all.add(word);
    }
  }
  const std::vector<std::string_view> words = words_in(all.spellings());
  for (size_t i = 0; i < parts.size(); ++i) {
    described[i].coverage = static_cast<double>(sizes[i]) / all.size();
    if (described[i].open) described[i].outside = outside(parts[i], words);
  }
  return described;
}

}  // namespace

std::string_view Mixture::Part::swapped(std::string_view word) const {
  if (swaps.empty()) return word;
  const auto found = swaps.find(std::string(word));
  return found == swaps.end() ? word : found->second;
}

std::vector<std::string_view> Mixture::Part::vocabulary() const {
  auto words = words_in(neural ? neural->file.section("words") : std::string_view(backoff->words().spellings()));
  for (std::string_view& word : words) word = swapped(word);
  return words;
}

Mixture::Mixture(std::vector<Part> parts) : parts(std::move(parts)), rule(describe(this->parts)) {}

size_t Mixture::order() const {
  size_t highest = 0;
  for (const Part& part : parts) highest = std::max(highest, part.order());
  return highest;
}

MixtureScorer::MixtureScorer(const Mixture& mixture, const std::shared_ptr<FloatCache>& normalisers)
    : mixture_(mixture), log10_(mixture.parts.size()) {
  for (const Mixture::Part& part : mixture.parts) {
    spells_ |= mixture.rule.takes_novelty(scorers_.size());
    scorers_.push_back(part.neural ? std::make_unique<Scorer>(part.neural, normalisers) : nullptr);
    tables_.push_back(part.backoff ? part.backoff->table() : NgramTable());
  }
}

uint32_t MixtureScorer::add(std::string_view spelling) {
  const uint32_t number = entries_.size();
  Entry entry{spelling == "<s>", true, 0};
  for (const Mixture::Part& part : mixture_.parts) {
    const std::string_view own = part.swapped(spelling);
    const Word word = part.neural ? part.neural->word(own) : Word{part.backoff->words().find(own), 0, {}};
    const bool oov = part.neural ? part.neural->is_oov(word) : word.id == BackoffWords::kUnknown && spelling != "<unk>";
    words_.push_back(word);
    oov_.push_back(oov);
    entry.unseen &= oov;
  }
  if (entry.unseen && spells_) {
    for (size_t i = 0; i < log10_.size(); ++i) {
      if (scorers_[i]) log10_[i] = scorers_[i]->model().unigram(in_part(number, i));
    }
    entry.spelling = mixture_.rule.spelling(log10_.data());
  }
  entries_.push_back(entry);
  return number;
}

float MixtureScorer::score(const uint32_t* ngram, size_t count) {
  const MixtureRule& rule = mixture_.rule;
  size_t first = count - 1;
  while (first && !entries_[ngram[--first]].begins) continue;
  ngram += first, count -= first;

  const uint32_t word = ngram[count - 1];
  const Entry& entry = entries_[word];
  const uint8_t* const oov = &oov_[word * log10_.size()];
  for (size_t i = 0; i < log10_.size(); ++i) {
    if (!rule.reads(i, oov[i], entry.unseen)) continue;
    const Word target = entry.unseen && rule.takes_novelty(i) ? Word{} : in_part(word, i);
    log10_[i] = scorers_[i] ? neural_score(i, ngram, count, target) : backoff_score(i, ngram, count);
  }
  rule.settle(log10_.data(), oov, entry.unseen, entry.spelling);
  return rule.mix(log10_.data());
}

float MixtureScorer::neural_score(size_t part, const uint32_t* ngram, size_t count, const Word& target) {
  const Model& model = scorers_[part]->model();
  const size_t positions = model.shape.order - 1, known = std::min(positions, count - 1);
  std::fill_n(history_, positions - known, known && entries_[ngram[0]].begins ? model.begin : Word{});
  for (size_t back = 1; back <= known; ++back) history_[positions - back] = in_part(ngram[count - 1 - back], part);
  return scorers_[part]->score(history_, target);
}

// With no state to start from, it finds the longest n-gram, and then the weight of each longer history. An unseen word
// is `<unk>`, whose score is also ν.
float MixtureScorer::backoff_score(size_t part, const uint32_t* ngram, size_t count) const {
  const NgramTable& table = tables_[part];
  const size_t most = std::min(count, mixture_.parts[part].backoff->order());
  uint32_t ids[kMaxOrder];  // newest first
  uint64_t of_ngrams[kMaxOrder], of_histories[kMaxOrder];
  for (size_t n = 0; n < most; ++n) {
    ids[n] = in_part(ngram[count - 1 - n], part).id;
    of_ngrams[n] = n ? NgramTable::hash(of_ngrams[n - 1], ids[n]) : NgramTable::hash(ids[n]);
    of_histories[n] = n > 1 ? NgramTable::hash(of_histories[n - 1], ids[n]) : NgramTable::hash(ids[n]);
    if (n > 0) table.prefetch(of_ngrams[n]);
    if (n > 1) table.prefetch(of_histories[n]);
  }
  Node node = in_part(ngram[count - 1], part).id;
  size_t length = 1;
  for (Node longer; length < most && (longer = table.find(of_ngrams[length], node, ids[length])) != kNoNode; ++length) {
    node = longer;
  }
  float log10 = table[node].as_target;
  for (size_t n = 1; length < most && n < most; ++n) {
    if ((node = n == 1 ? ids[1] : table.find(of_histories[n], node, ids[n])) == kNoNode) break;
    if (n >= length) log10 += table[node].as_history;
  }
  return log10;
}

}  // namespace morphlm
