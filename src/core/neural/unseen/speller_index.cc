#include "core/neural/unseen/speller_index.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/file/mapping.h"
#include "core/neural/unseen/speller.h"

namespace morphlm {
namespace {

constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
constexpr size_t kToABucket = 5, kAhead = 16;
constexpr size_t kShortestFetched = 3, kLongestFetched = 7;

constexpr auto kPowers = [] {
  std::array<uint64_t, SpellerIndex::kOrder + 1> powers{1};
  for (size_t n = 1; n < powers.size(); ++n) powers[n] = powers[n - 1] * kMultiplier;
  return powers;
}();

uint64_t extended(uint64_t hash, uint32_t letter) { return (hash + letter + 1) * kMultiplier; }
uint32_t check_of(uint64_t hash) { return hash >> 32 & 127; }

}  // namespace

SpellerIndex::SpellerIndex(const SpellerNode* nodes, size_t size, uint32_t start)
    : homes_(size / kToABucket + 1), start_hash_(extended(0, nodes[start].letter)), start_cost_(nodes[start].back_off),
      foreign_cost_(nodes[0].back_off) {
  std::vector<uint64_t> hashes(size);
  std::vector<uint16_t> backing(size);  // B
  std::vector<int16_t> costs(size);
  for (uint32_t parent = 0; parent + 1 < size; ++parent) {
    for (uint32_t at = nodes[parent].children; at < nodes[parent + 1].children; ++at) {
      hashes[at] = extended(hashes[parent], nodes[at].letter);
      if (nodes[at].letter) backing[at] = nodes[at].back_off + backing[nodes[at].suffix];
      costs[at] = nodes[at].cost + backing[at] - backing[parent];
    }
  }

  buckets_.reserve(homes_ + kAhead);
  prefer_huge_pages(buckets_.data(), homes_ * sizeof(Bucket));
  buckets_.resize(homes_);
  std::vector<uint8_t> taken(homes_);
  for (uint32_t at = 1; at + 1 < size; ++at) {
    __builtin_prefetch(&buckets_[bucket_of(hashes[std::min(at + kAhead, size - 1)])]);
    const uint64_t hash = hashes[at];
    size_t bucket = bucket_of(hash);
    for (; bucket < buckets_.size() && taken[bucket] == Bucket::kSlots; ++bucket) {
      buckets_[bucket].entries[check_of(hash) % Bucket::kSlots].mark = 1;
    }
    if (bucket == buckets_.size()) {
      buckets_.emplace_back();
      taken.push_back(0);
    }
    const uint32_t slot = taken[bucket];
    ++taken[bucket];
    buckets_[bucket].tags[slot] = hash;
    buckets_[bucket].entries[slot] = {costs[at], nodes[at].letter ? 0 : nodes[at].suffix, check_of(hash), 0};
  }
}

inline const SpellerIndex::Entry* SpellerIndex::find(uint64_t hash) const {
  using Four = uint32_t __attribute__((vector_size(16)));
  const uint32_t tag = hash, check = check_of(hash);
  for (const Bucket* bucket = &buckets_[bucket_of(hash)];; ++bucket) {
    Four tags[2];
    std::memcpy(tags, bucket->tags, sizeof tags);
    const Four bits = (Four(tags[0] == tag) & Four{1, 2, 4, 8}) | (Four(tags[1] == tag) & Four{16, 32, 64, 128});
    for (uint32_t matches = bits[0] | bits[1] | bits[2] | bits[3]; matches; matches &= matches - 1) {
      const Entry& entry = bucket->entries[__builtin_ctz(matches)];
      if (entry.check == check) return &entry;
    }
    if (!bucket->entries[check % Bucket::kSlots].mark) return nullptr;
  }
}

SpellerIndex::Walk::Walk(const SpellerIndex& index) : cost(index.start_cost_), index_(index) {
  hashes_[0] = 0;
  hashes_[1] = index.start_hash_;
}

inline uint64_t SpellerIndex::Walk::hash(size_t end, size_t length) const {
  return hashes_[end] - hashes_[end - length] * kPowers[length];
}

void SpellerIndex::Walk::add(uint32_t letter) {
  if (added_ + 1 == kRoom) {
    look_up();
    std::copy_n(hashes_ + added_ - kOrder, kOrder + 1, hashes_);
    done_ = added_ = kOrder;
  }
  const size_t end = ++added_;
  hashes_[end] = extended(hashes_[end - 1], letter);
  is_foreign_[end] = letter == kForeign;
  for (size_t length = kShortestFetched; length <= kLongestFetched; ++length) {
    __builtin_prefetch(&index_.buckets_[index_.bucket_of(hash(end, std::min(length, end)))]);
  }
}

void SpellerIndex::Walk::finish() {
  add(0);
  look_up();
}

// An n-gram is at most a letter longer than the one before it.
void SpellerIndex::Walk::look_up() {
  size_t length = length_;
  for (size_t end = done_ + 1; end <= added_; ++end) {
    const Entry* entry = nullptr;
    length = is_foreign_[end] ? 0 : std::min(length + 1, kOrder);
    while (length && !(entry = index_.find(hash(end, length)))) --length;
    cost += entry ? entry->cost : index_.foreign_cost_;
    ending = entry ? entry->ending : 0;
  }
  done_ = added_;
  length_ = length;
}

}  // namespace morphlm
