// The section "ngram_weights": n-grams with a weight g each, in buckets of one cache line. Immutable.
//
// g stands beside 1 for the order below: α(h, w) = g γ(h), and γ(h) = 1 / (1 + Σ g over the words after h). γ is worked
// out from the rounded weights, so they sum to 1 as they are.
//
// An n-gram is known by its node: a word's id, or else the number of words plus its slot. Its tag has its last word and
// the low bits of its history's node. The other bits, plus a hash of the tag, give its bucket, and so a match is exact.
// An n-gram that finds its bucket full leaves a mark there, and tries again with another tag.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "core/backoff/ngram_table.h"
#include "core/neural/word.h"

namespace morphlm {

struct alignas(64) CountBucket {
  static constexpr uint32_t kSlots = 10;

  uint32_t tags[kSlots];     // from the top: 4 bits of the try, 24 of the word and 4 of the history; or all ones
  uint32_t marks;            // a bit, chosen by its hash, for each n-gram that was turned away
  uint16_t weights[kSlots];  // 6 bits of an exponent, from -32, and 10 of a fraction
};

class CountTable {
 public:
  struct Ngram {
    Node history;
    WordId last;
    float weight;
  };

  // Where to look for an n-gram.
  struct Probe {
    uint32_t row, tag, bucket, mark;
  };

  struct Found {
    Node node;     // or kNoNode
    float weight;  // or 0
  };

  // The n-grams are in order of length, from 2. A `history` is a word, or `words` plus a place in this list.
  static std::vector<CountBucket> build(const Ngram* ngrams, size_t count, size_t words);

  // The buckets are borrowed, and `words` includes `<s>`. Throws std::invalid_argument if they lead out of bounds.
  CountTable(const CountBucket* buckets, size_t size, size_t words);

  Probe probe(Node history, WordId last) const { return probe_for(history >> kLowBits, tag_of(history, last), size_); }
  void prefetch(const Probe& probe) const { __builtin_prefetch(buckets_ + probe.bucket); }
  Found find(Node history, WordId last) const { return find(probe(history, last)); }

  Found find(Probe probe) const {
    while (true) {
      const CountBucket& bucket = buckets_[probe.bucket];
      const uint32_t matches = matches_in(bucket, probe.tag);
      const bool is_marked = bucket.marks >> probe.mark & 1;
      if (is_marked && !matches && probe.tag < kLastTry) {
        probe = probe_for(probe.row, probe.tag + kNextTry, size_);
        continue;
      }
      const uint32_t slot = __builtin_ctz(matches | 1 << (CountBucket::kSlots - 1));
      const uint32_t if_absent = -static_cast<uint32_t>(!matches);  // a mask, as no branch could be predicted
      const Node node = words_ + probe.bucket * CountBucket::kSlots + slot;
      return {node | if_absent, as_float(weight_bits(bucket.weights[slot]) & ~if_absent)};
    }
  }

  const float& gamma(Node history) const { return gammas_[history]; }

  size_t nodes() const { return words_ + size_t{size_} * CountBucket::kSlots; }

  // The n-gram at a node that is not a word. An empty slot's has no history.
  Ngram operator[](Node node) const;

  // By node, with α and γ, and linked as NgramTable links its own.
  std::vector<NgramSlot> slots() const;

 private:
  static constexpr uint32_t kLowBits = 4, kLowMask = (1 << kLowBits) - 1, kEmpty = UINT32_MAX;
  static constexpr uint32_t kNextTry = 1u << 28, kLastTry = 15 * kNextTry;
  static constexpr uint32_t kDroppedBits = 13, kLeastWeightBits = (127 - 32) << 23;  // of a float

  static bool fill(std::vector<CountBucket>& buckets, const Ngram* ngrams, size_t count, size_t words);
  static uint16_t rounded(float weight);
  static uint32_t weight_bits(uint32_t rounded) { return kLeastWeightBits + (rounded << kDroppedBits); }
  static uint32_t tag_of(Node history, WordId last) { return last << kLowBits | (history & kLowMask); }

  static float as_float(uint32_t bits) {
    float value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  static Probe probe_for(uint32_t row, uint32_t tag, uint32_t size) {
    const uint64_t hash = mix(1, tag);
    const uint32_t bucket = row + static_cast<uint32_t>((hash >> 32) * size >> 32);
    return {row, tag, std::min(bucket, bucket - size), static_cast<uint32_t>(hash % 32)};
  }

  // A bit for each slot that has the tag.
  static uint32_t matches_in(const CountBucket& bucket, uint32_t tag) {
    using Four = uint32_t __attribute__((vector_size(16)));
    Four tags[3];
    std::memcpy(tags, &bucket, sizeof tags);
    Four bits = Four(tags[0] == tag) & Four{1, 2, 4, 8};
    bits |= Four(tags[1] == tag) & Four{16, 32, 64, 128};
    bits |= Four(tags[2] == tag) & Four{256, 512, 0, 0};
    return bits[0] | bits[1] | bits[2] | bits[3];
  }

  Ngram in_slot(uint32_t bucket, uint32_t slot) const;

  const CountBucket* const buckets_;
  const uint32_t size_, words_;
  std::unique_ptr<float[]> gammas_;  // by node
};

}  // namespace morphlm
