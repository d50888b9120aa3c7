#include "core/backoff/drawing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/kernels/random_choice.h"

namespace morphlm {
namespace {

constexpr int kMostRejections = 1000;

}  // namespace

BackoffFollowers::BackoffFollowers(const BackoffModel& model)
    : model_(model), table_(model.table()), empty_(model.slots().size()), begin_(model.words().find("<s>")) {
  std::vector<Listed> entries(empty_, {kNoNode, 0});
  starts_.assign(size_t{empty_} + 2, 0);
  for (Node ngram = 0; ngram < empty_; ++ngram) {
    if (ngram >= model.words().size() && table_[ngram].suffix == kNoNode) continue;
    const Listed entry = split(ngram);
    if (entry.word == begin_) continue;
    entries[ngram] = entry;
    ++starts_[entry.history + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  words_.resize(starts_.back());
  running_.resize(starts_.back());
  std::vector<uint32_t> next = starts_;
  for (Node ngram = 0; ngram < empty_; ++ngram) {
    const auto [history, word] = entries[ngram];
    if (history == kNoNode) continue;
    const uint32_t at = next[history];
    ++next[history];
    words_[at] = word;
    running_[at] = (at == starts_[history] ? 0 : running_[at - 1]) + std::exp(M_LN10 * table_[ngram].as_target);
  }
}

// The reader puts every n-gram's history in the table.
BackoffFollowers::Listed BackoffFollowers::split(Node ngram) const {
  uint32_t older[kMaxBackoffOrder];
  size_t count = 0, length;
  for (; table_[ngram].suffix != kNoNode; ++count) {
    older[count] = table_[ngram].oldest;
    ngram = table_[ngram].suffix;
  }
  return {count ? longest(older, count, length) : empty_, ngram};
}

// The longest n-gram that ends these words, which are oldest first; and its length.
Node BackoffFollowers::longest(const uint32_t* words, size_t count, size_t& length) const {
  Node node = words[count - 1];
  uint64_t hash = NgramTable::hash(node);
  for (length = 1; length < count; ++length) {
    const uint32_t oldest = words[count - 1 - length];
    hash = NgramTable::hash(hash, oldest);
    const Node longer = table_.find(hash, node, oldest);
    if (longer == kNoNode) break;
    node = longer;
  }
  return node;
}

double BackoffFollowers::total(Node history) const {
  return starts_[history] == starts_[history + 1] ? 0 : running_[starts_[history + 1] - 1];
}

uint32_t BackoffFollowers::pick(Node history, double share) const {
  const uint32_t first = starts_[history];
  return words_[first + place_of(&running_[first], running_.data() + starts_[history + 1], share)];
}

// By rejection. Each end of the history offers its words, times the back-off weights of the longer ends. An offer stands
// only if no longer end lists that word. So each word stands once, with just its probability.
uint32_t BackoffFollowers::draw(const std::string_view* history, size_t length, uint64_t seed) const {
  const size_t count = std::min(length, model_.order() - 1);
  uint32_t words[kMaxBackoffOrder];
  for (size_t i = 0; i < count; ++i) words[i] = model_.words().find(history[length - count + i]);

  std::vector<Node> ends;  // from the longest to the empty one
  size_t matched;
  for (Node end = count ? longest(words, count, matched) : kNoNode; end != kNoNode; end = table_[end].suffix) ends.push_back(end);
  ends.push_back(empty_);
  std::vector<double> offered;
  double sum = 0, weight = 1;
  for (const Node end : ends) {
    sum += weight * total(end);
    offered.push_back(sum);
    if (end != empty_) weight *= std::exp(M_LN10 * table_[end].as_history);
  }

  Uniform uniform(seed);
  for (int tries = 0; tries < kMostRejections && std::isnormal(sum); ++tries) {
    const size_t place = place_of(offered.data(), offered.data() + offered.size(), uniform());
    words[count] = pick(ends[place], uniform());
    longest(words, count + 1, matched);
    if (matched == ends.size() - place) return words[count];
  }
  return draw_from_all(words, count, ends, uniform());
}

// For a history with so large a back-off weight that nearly all offers fall. `words` has room for one after its `count`.
uint32_t BackoffFollowers::draw_from_all(uint32_t* words, size_t count, const std::vector<Node>& ends, double share) const {
  std::vector<float> log10(model_.words().size());
  for (uint32_t word = 0; word < log10.size(); ++word) {
    words[count] = word;
    size_t matched;
    log10[word] = table_[longest(words, count + 1, matched)].as_target;
    for (size_t place = 0; place + matched < ends.size(); ++place) log10[word] += table_[ends[place]].as_history;
  }
  log10[begin_] = -INFINITY;
  return place_by_logs(log10, M_LN10, share);
}

}  // namespace morphlm
