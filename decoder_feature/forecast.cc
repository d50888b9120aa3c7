#include "forecast.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/hash.h"

namespace morphlm {
namespace {

// A call costs as much as about 80 more n-grams in it. These limits gave the least total on searches of cdec.
constexpr size_t kRulesAhead = 100, kSpansAhead = 30, kSpansAheadOfEarlier = 4;
constexpr size_t kMaxUnvaried = 1000, kMaxRemembered = 1'000'000, kRecentJoins = 1 << 15;

}  // namespace

Forecast::Forecast(size_t state_size) : state_size_(state_size), recent_joins_(kRecentJoins) {}

void Forecast::observe(const morphlm_item* items, size_t count) {
  if (parts_.size() + last_span_.size() > kMaxRemembered) *this = Forecast(state_size_);
  if (unvaried_.size() == kMaxUnvaried) unvaried_.erase(unvaried_.begin(), unvaried_.begin() + kMaxUnvaried / 2);

  Join join;
  rule_.clear();
  for (const morphlm_item* item = items; item != items + count; ++item) {
    rule_.push_back(item->state ? 0 : item->word);
    if (item->state) join.spans.push_back(number(item->state, state_size_, 0));
  }
  same_spans_ = same_rule_ = false;
  if (join.spans.empty()) {
    latest_ = join;
    return;
  }
  join.rule = number(rule_.data(), count * sizeof(morphlm_word), 1);

  const std::vector<uint32_t>& now = join.spans;
  const std::vector<uint32_t>& before = latest_.spans;
  same_spans_ = now == before || std::equal(now.rbegin(), now.rend(), before.begin(), before.end());
  if (same_spans_) link(latest_.rule, {join.rule, now != before});

  for (size_t gap = 0; gap < join.spans.size(); ++gap) {
    uint64_t rest = mix(0, join.rule);
    for (size_t other = 0; other < join.spans.size(); ++other) rest = mix(rest, other == gap ? 0 : join.spans[other]);
    const auto [last, is_new] = last_span_.try_emplace(rest, join.spans[gap]);
    same_rule_ = same_rule_ || !is_new;
    link(std::exchange(last->second, join.spans[gap]), {join.spans[gap]});
  }
  is_fresh(join);
  latest_ = join;
  unvaried_.push_back(std::move(join));
}

void Forecast::foresee(const Visit& visit) {
  if (same_spans_ || !same_rule_) {
    Join join = latest_;
    for (const Link& next : walk(latest_.rule, kRulesAhead)) {
      join.rule = next.part;
      join.spans = latest_.spans;
      if (next.reversed) std::reverse(join.spans.begin(), join.spans.end());
      offer(join, visit);
    }
  }
  if (same_spans_) return;  // the decoder is still going through the rules
  vary_spans(latest_, kSpansAhead, visit);
  for (Join& join : unvaried_) vary_spans(join, kSpansAheadOfEarlier, visit);
  unvaried_.clear();
}

uint32_t Forecast::number(const void* words, size_t bytes, uint64_t kind) {
  const uint64_t hash = hash_bytes({static_cast<const char*>(words), bytes}, kind);
  const auto [found, is_new] = numbers_.try_emplace(hash, parts_.size());
  if (is_new) {
    std::vector<morphlm_word>& copy = parts_.emplace_back().words;
    copy.resize(bytes / sizeof(morphlm_word));
    std::memcpy(copy.data(), words, bytes);
  }
  return found->second;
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
  parts_[0].last_walk = parts_[start].last_walk = ++walks_;
  walked_.clear();
  size_t expanded = 0;
  for (Link from{start};; from = walked_[expanded++]) {
    for (const Link& next : parts_[from.part].followers) {
      if (std::exchange(parts_[next.part].last_walk, walks_) == walks_) continue;
      walked_.push_back({next.part, next.reversed != from.reversed});
      if (walked_.size() == limit) return walked_;
    }
    if (expanded == walked_.size()) return walked_;
  }
}

void Forecast::vary_spans(Join& join, size_t limit, const Visit& visit) {
  for (uint32_t& span : join.spans) {
    const uint32_t original = span;
    for (const Link& next : walk(original, limit)) {
      span = next.part;
      offer(join, visit);
    }
    span = original;
  }
}

// Notes the join, and says whether it is new to the notes.
bool Forecast::is_fresh(const Join& join) {
  uint64_t hash = mix(0, join.rule);
  for (const uint32_t span : join.spans) hash = mix(hash, span);
  return std::exchange(recent_joins_[hash % kRecentJoins], hash >> 32) != hash >> 32;
}

void Forecast::offer(const Join& join, const Visit& visit) {
  if (!is_fresh(join)) return;
  items_.clear();
  auto span = join.spans.begin();
  for (const morphlm_word word : parts_[join.rule].words) {
    items_.push_back({word ? nullptr : parts_[*span++].words.data(), word});
  }
  visit(items_.data(), items_.size());
}

}  // namespace morphlm
