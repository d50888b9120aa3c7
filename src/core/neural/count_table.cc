#include "core/neural/count_table.h"

#include <stdexcept>

#include "core/file/mapping.h"

namespace morphlm {
namespace {

constexpr size_t kMostBuckets = 1 << 27;
constexpr double kLoad = 0.85;  // at which about one n-gram in five million runs out of tries
constexpr int kMostBuilds = 20;

// A history's row must be below the number of buckets.
size_t fewest_buckets(size_t words) { return words / (16 - CountBucket::kSlots) + 1; }

template <class T>
std::unique_ptr<T[]> filled(size_t count, T value) {
  std::unique_ptr<T[]> values(new T[count]);
  prefer_huge_pages(values.get(), count * sizeof(T));
  std::fill_n(values.get(), count, value);
  return values;
}

}  // namespace

std::vector<CountBucket> CountTable::build(const Ngram* ngrams, size_t count, size_t words) {
  CountBucket empty{};
  std::fill_n(empty.tags, CountBucket::kSlots, kEmpty);
  size_t size = std::max<size_t>(count / (kLoad * CountBucket::kSlots) + 1, fewest_buckets(words));
  for (int build = 0; build < kMostBuilds && size <= kMostBuckets; ++build) {
    std::vector<CountBucket> buckets(size, empty);
    if (fill(buckets, ngrams, count, words)) return buckets;
    size += size / 32 + 1;
  }
  throw std::length_error("too many n-grams for one table");
}

// False if an n-gram runs out of tries. The bigrams, which are asked for most, come first and so seldom need a second.
bool CountTable::fill(std::vector<CountBucket>& buckets, const Ngram* ngrams, size_t count, size_t words) {
  std::vector<Node> nodes(count);
  std::vector<uint8_t> taken(buckets.size());
  for (size_t i = 0; i < count; ++i) {
    const auto [place, last, weight] = ngrams[i];
    if (place >= words + i || last >= words - 1) throw std::invalid_argument("an n-gram has no history or no word");
    const Node history = place < words ? place : nodes[place - words];
    Probe probe = probe_for(history >> kLowBits, tag_of(history, last), buckets.size());
    while (taken[probe.bucket] == CountBucket::kSlots) {
      if (probe.tag >= kLastTry) return false;
      buckets[probe.bucket].marks |= 1u << probe.mark;
      probe = probe_for(probe.row, probe.tag + kNextTry, buckets.size());
    }
    const uint32_t slot = taken[probe.bucket];
    ++taken[probe.bucket];
    buckets[probe.bucket].tags[slot] = probe.tag;
    buckets[probe.bucket].weights[slot] = rounded(weight);
    nodes[i] = words + probe.bucket * CountBucket::kSlots + slot;
  }
  return true;
}

uint16_t CountTable::rounded(float weight) {
  const float within = std::min(std::max(as_float(weight_bits(0)), weight), as_float(weight_bits(UINT16_MAX)));
  uint32_t bits;
  std::memcpy(&bits, &within, sizeof bits);
  return (bits - kLeastWeightBits + (1 << (kDroppedBits - 1))) >> kDroppedBits;
}

CountTable::CountTable(const CountBucket* buckets, size_t size, size_t words) : buckets_(buckets), size_(size), words_(words) {
  if (size < fewest_buckets(words) || size > kMostBuckets) throw std::invalid_argument("it has the wrong size");
  const std::unique_ptr<double[]> totals = filled(nodes(), 1.0);
  for (uint32_t bucket = 0; bucket < size_; ++bucket) {
    for (uint32_t slot = 0; slot < CountBucket::kSlots; ++slot) {
      if (buckets_[bucket].tags[slot] == kEmpty) continue;
      const auto [history, last, weight] = in_slot(bucket, slot);
      if (history >= nodes() || last >= words_ - 1) throw std::invalid_argument("an n-gram has no history or no word");
      totals[history] += weight;
    }
  }
  gammas_ = filled(nodes(), 1.0f);
  std::transform(totals.get(), totals.get() + nodes(), gammas_.get(), [](float total) { return 1 / total; });
}

CountTable::Ngram CountTable::in_slot(uint32_t bucket, uint32_t slot) const {
  const uint32_t tag = buckets_[bucket].tags[slot];
  const uint32_t difference = bucket - probe_for(0, tag, size_).bucket;
  const uint32_t row = std::min(difference, difference + size_);
  return {row << kLowBits | (tag & kLowMask), tag % kNextTry >> kLowBits, as_float(weight_bits(buckets_[bucket].weights[slot]))};
}

CountTable::Ngram CountTable::operator[](Node node) const {
  const uint32_t bucket = (node - words_) / CountBucket::kSlots, slot = (node - words_) % CountBucket::kSlots;
  return buckets_[bucket].tags[slot] == kEmpty ? Ngram{kNoNode, 0, 0} : in_slot(bucket, slot);
}

// A length at a time, as an n-gram's suffix follows from its history's.
std::vector<NgramSlot> CountTable::slots() const {
  std::vector<NgramSlot> slots(nodes());
  for (WordId w = 0; w < words_; ++w) slots[w] = {kNoNode, w, 0, gamma(w)};
  std::vector<Node> left, longer;
  for (Node node = words_; node < nodes(); ++node) {
    if ((*this)[node].history != kNoNode) left.push_back(node);
  }
  for (bool any_linked = true; any_linked; left.swap(longer)) {
    longer.clear();
    for (const Node node : left) {
      const auto [history, last, weight] = (*this)[node];
      if (history >= words_ && slots[history].suffix == kNoNode) {
        longer.push_back(node);
        continue;
      }
      const Node suffix = history < words_ ? last : find(slots[history].suffix, last).node;
      slots[node] = {suffix, slots[history].oldest, weight * gamma(history), gamma(node)};
    }
    any_linked = longer.size() < left.size();
  }
  return slots;
}

}  // namespace morphlm
