#include "core/neural/factors.h"

#include <algorithm>
#include <cmath>

#include "core/file/hash.h"

namespace morphlm {
namespace {

constexpr size_t kMaxCharacters = Factors::kMostInAWord;  // anything longer is not a word form, and is not composed
constexpr size_t kMaxBytes = 4 * kMaxCharacters;
constexpr size_t kMaxAffix = 31;
constexpr float kSkipCost = 30;  // of a character that no known morph covers: dearer than the rarest morph

}  // namespace

Factors::Factors(const ModelFile& file, uint32_t count)
    : scheme_(*file.array<Scheme>("factor_scheme", 1)),
      index_(file, "factor_index", count),
      costs_(file.array<float>("factor_costs", has_affixes() ? 0 : count)) {}

uint64_t Factors::hash(char label, std::string_view letters) { return hash_bytes(letters, label); }

float Factors::find(std::string_view word, std::vector<uint32_t>& rows) const {
  rows.clear();
  if (word.size() > kMaxBytes) return 1;
  uint16_t starts[kMaxBytes + 1];
  size_t length = 0;
  for (size_t at = 0; at < word.size(); ++at) {
    const bool continues_a_character = (word[at] & 0xC0) == 0x80;
    if (continues_a_character) continue;
    starts[length] = at;
    ++length;
  }
  starts[length] = word.size();
  if (length > kMaxCharacters) return 1;
  if (!has_affixes()) {
    find_morphs(word, starts, length, rows);
    return 1;
  }
  find_affixes(word, starts, length, rows);
  return 1 / std::sqrt(std::max<float>(rows.size(), 1));
}

void Factors::find_affixes(std::string_view word, const uint16_t* starts, size_t length, std::vector<uint32_t>& rows) const {
  uint64_t hashes[2 * kMaxAffix];
  size_t count = 0;
  const auto add = [&](char label, std::string_view letters) {
    hashes[count] = hash(label, letters);
    index_.prefetch(hashes[count]);
    ++count;
  };
  for (size_t n = 1; n <= std::min(length, kMaxAffix); ++n) {
    if (scheme_.prefix_lengths >> n & 1) add('<', word.substr(0, starts[n]));
    if (scheme_.suffix_lengths >> n & 1) add('>', word.substr(starts[length - n]));
  }
  for (size_t i = 0; i < count; ++i) {
    const uint32_t row = index_.find(hashes[i]);
    if (row != StringIndex::kAbsent) rows.push_back(row);
  }
}

// The cheapest reading of the word as prefixes, then stems, then suffixes, by Viterbi search.
void Factors::find_morphs(std::string_view word, const uint16_t* starts, size_t length, std::vector<uint32_t>& rows) const {
  constexpr char kLabels[] = {'<', '=', '>'};
  struct Step {
    float cost = INFINITY;
    uint32_t from = 0, row = StringIndex::kAbsent;
  };
  // Step 3 * position + label is the best path to that position whose labels go no further than that one.
  Step steps[3 * (kMaxCharacters + 1)];
  steps[0].cost = 0;
  const auto relax = [&](uint32_t from, uint32_t to, float cost, uint32_t row) {
    if (steps[from].cost + cost < steps[to].cost) steps[to] = {steps[from].cost + cost, from, row};
  };
  for (uint32_t from = 0; from < 3 * (length + 1); ++from) {
    const uint32_t position = from / 3, label = from % 3;
    if (label < 2) relax(from, from + 1, 0, StringIndex::kAbsent);
    if (position < length) relax(from, from + 3, kSkipCost, StringIndex::kAbsent);
    for (uint32_t stop = position + 1; stop <= length; ++stop) {
      const uint32_t row = index_.find(hash(kLabels[label], word.substr(starts[position], starts[stop] - starts[position])));
      if (row != StringIndex::kAbsent) relax(from, 3 * stop + label, costs_[row], row);
    }
  }
  for (uint32_t at = 3 * length + 2; at; at = steps[at].from) {
    if (steps[at].row != StringIndex::kAbsent) rows.push_back(steps[at].row);
  }
}

}  // namespace morphlm
