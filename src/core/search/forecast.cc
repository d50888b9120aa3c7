#include "core/search/forecast.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/file/hash.h"

namespace morphlm {
namespace {

// On searches of cdec, higher limits add some 50 n-grams for each call that they save, which is about what it costs.
constexpr size_t kRulesAhead = 60, kSpansAhead = 10, kSpansAheadOfEarlier = 4;
constexpr size_t kMaxUnvaried = 1000, kMaxWords = 4'000'000, kSlots = 1 << 16;

uint32_t hash_words(const WordNumber* words, size_t size) {
  return hash_bytes({reinterpret_cast<const char*>(words), size * sizeof *words});
}

}  // namespace

Forecast::Forecast(size_t state_size)
    : state_words_(state_size / sizeof(WordNumber)), numbers_(kSlots), fillings_(kSlots), recent_joins_(kSlots) {}

Forecast::Join Forecast::Join::reversed() const {
  Join join = *this;
  std::reverse_copy(spans.begin(), spans.begin() + gaps, join.spans.begin());
  return join;
}

void Forecast::observe(const SpanItem* items, size_t count) {
  if (words_.size() > kMaxWords) *this = Forecast(state_words_ * sizeof(WordNumber));
  if (unvaried_.size() == kMaxUnvaried) unvaried_.erase(unvaried_.begin(), unvaried_.begin() + kMaxUnvaried / 2);

  const Join before = std::exchange(latest_, {});
  same_spans_ = false;
  same_rule_ = false;
  Join join;
  rule_.clear();
  for (const SpanItem* item = items; item != items + count; ++item) {
    rule_.push_back(item->state ? 0 : item->word);
    if (!item->state) continue;
    if (join.gaps == kMostGaps) return;
    join.spans[join.gaps] = number(item->state, state_words_, false);
    ++join.gaps;
  }
  if (!join.gaps) return;
  join.rule = number(rule_.data(), count, true);

  same_spans_ = join.spans == before.spans || join.reversed().spans == before.spans;
  if (same_spans_) link(before.rule, {join.rule, join.spans != before.spans});

  for (size_t gap = 0; gap < join.gaps; ++gap) {
    uint64_t rest = mix(0, join.rule);
    for (size_t other = 0; other < join.gaps; ++other) rest = mix(rest, other == gap ? 0 : join.spans[other]);
    const Filling now{static_cast<uint32_t>(rest >> 32), join.spans[gap]};
    const Filling last = std::exchange(fillings_[rest % kSlots], now);
    if (last.rest != now.rest || !last.span) continue;
    same_rule_ = true;
    link(last.span, {now.span});
  }
  note_join(join);
  latest_ = join;
  unvaried_.push_back(join);
}

void Forecast::foresee_next(const Visit& visit) {
  if (same_spans_ || !same_rule_) {
    for (const Link& next : walk(latest_.rule, kRulesAhead)) {
      Join join = next.reversed ? latest_.reversed() : latest_;
      join.rule = next.part;
      offer(join, visit);
    }
  }
  if (!same_spans_) vary_spans(latest_, kSpansAhead, visit);
}

void Forecast::foresee_later(const Visit& visit) {
  if (same_spans_) return;  // the decoder is still going through the rules
  for (const Join& join : unvaried_) vary_spans(join, kSpansAheadOfEarlier, visit);
  unvaried_.clear();
}

uint32_t Forecast::number(const void* words, size_t size, bool is_rule) {
  const uint64_t hash = hash_bytes({static_cast<const char*>(words), size * sizeof(WordNumber)}, is_rule);
  uint32_t& found = numbers_[hash % kSlots];
  if (found && parts_[found].hash == hash) return found;
  Part part{hash, static_cast<uint32_t>(words_.size()), static_cast<uint32_t>(size)};
  words_.resize(part.start + size);
  WordNumber* const copy = &words_[part.start];
  std::memcpy(copy, words, size * sizeof *copy);
  for (size_t side = 0; side < 2; ++side) part.edges[side] = hash_words(copy + side * (size / 2), size / 2);
  found = parts_.size();
  parts_.push_back(part);
  return found;
}

void Forecast::link(uint32_t from, Link to) {
  if (from == to.part) return;
  auto& followers = parts_[from].followers;
  const auto old = std::find_if(followers.begin(), followers.end() - 1, [&](Link x) { return x.part == to.part; });
  std::move_backward(followers.begin(), old, old + 1);
  followers.front() = to;
}

// The followers of `start`, then theirs, and so on.
const std::vector<Forecast::Link>& Forecast::walk(uint32_t start, size_t limit) {
  ++walks_;
  parts_[0].last_walk = walks_;
  parts_[start].last_walk = walks_;
  walked_.clear();
  for (size_t expanded = 0; expanded <= walked_.size(); ++expanded) {
    const Link from = expanded ? walked_[expanded - 1] : Link{start};
    for (const Link& next : parts_[from.part].followers) {
      if (parts_[next.part].last_walk == walks_) continue;
      parts_[next.part].last_walk = walks_;
      walked_.push_back({next.part, next.reversed != from.reversed});
      if (walked_.size() == limit) return walked_;
    }
  }
  return walked_;
}

void Forecast::vary_spans(Join join, size_t limit, const Visit& visit) {
  for (size_t gap = 0; gap < join.gaps; ++gap) {
    const uint32_t original = join.spans[gap];
    for (const Link& next : walk(original, limit)) {
      join.spans[gap] = next.part;
      offer(join, visit);
    }
    join.spans[gap] = original;
  }
}

// Notes the join, and says whether its n-grams are new to the notes. An edge at either end of a rule is in none of them.
bool Forecast::note_join(const Join& join) {
  const Part& rule = parts_[join.rule];
  const bool starts_with_gap = !words_[rule.start], ends_with_gap = !words_[rule.start + rule.size - 1];
  uint64_t hash = rule.hash;
  for (size_t gap = 0; gap < join.gaps; ++gap) {
    const uint32_t* const edges = parts_[join.spans[gap]].edges;
    const uint64_t left = gap == 0 && starts_with_gap ? 0 : edges[0];
    hash = mix(hash, left << 32 | (gap + 1 == join.gaps && ends_with_gap ? 0 : edges[1]));
  }
  const uint64_t before = std::exchange(recent_joins_[hash % kSlots], hash >> 32);
  return before != hash >> 32;
}

void Forecast::offer(const Join& join, const Visit& visit) {
  if (!note_join(join)) return;
  const Part& rule = parts_[join.rule];
  items_.resize(rule.size);
  auto span = join.spans.begin();
  for (size_t at = 0; at < rule.size; ++at) {
    const WordNumber word = words_[rule.start + at];
    items_[at] = {nullptr, word};
    if (word) continue;
    items_[at].state = &words_[parts_[*span].start];
    ++span;
  }
  visit(items_.data(), items_.size());
}

}  // namespace morphlm
