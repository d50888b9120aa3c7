#include "core/engine/terms/form_guesser.h"

#include <array>
#include <cmath>

#include "core/file/hash.h"

namespace morphlm {
namespace {

// In letters.
constexpr size_t kShortestStem = 4;    // of two known words that vote
constexpr size_t kShortestKept = 2;    // of the word whose forms are guessed
constexpr size_t kMostTaken = 2, kMostPut = 3, kLongestEnding = 4;

// Chosen on one half of the Czech and Polish names of benchmarks/terms.py.
constexpr double kFamilyPower = 0.75;  // a word with n swaps gives each n^-0.75, or verbs would outvote nouns
constexpr double kPriorVoters = 6;     // an ending with so few voters has half of its say
constexpr double kLongerSay = 0.35;     // the most that an ending weighs against all shorter ones
constexpr double kPerLetterTaken = 0.45, kPerLetterPut = 0.7;

// These bound the time.
constexpr size_t kMostWords = 100'000, kMostVoters = 100, kMostNeighbours = 100, kMostVotes = 32;
constexpr size_t kKeyBytes = 8, kLongestWord = 255;

bool starts_letter(char byte) { return (byte & 0xC0) != 0x80; }
size_t letters_in(std::string_view text) { return std::count_if(text.begin(), text.end(), starts_letter); }

// The bytes of the first `count` letters, or of all if there are fewer.
size_t bytes_of_first(std::string_view word, size_t count) {
  size_t bytes = 0;
  for (; bytes < word.size(); ++bytes) {
    if (!starts_letter(word[bytes])) continue;
    if (count == 0) break;
    --count;
  }
  return bytes;
}

size_t bytes_of_last(std::string_view word, size_t count) {
  size_t start = word.size();
  while (start > 0 && count > 0) {
    --start;
    if (starts_letter(word[start])) --count;
  }
  return word.size() - start;
}

bool may_be_letter(char byte) { return (byte & 0x80) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '\''; }

template <class Iterator>
uint64_t key_of(Iterator first, Iterator last) {
  uint64_t key = 0;
  for (size_t i = 0; i < kKeyBytes && first != last; ++i, ++first) key |= uint64_t{static_cast<uint8_t>(*first)} << (56 - 8 * i);
  return key;
}

uint64_t swap_of(size_t taken, std::string_view put) { return key_of(put.begin(), put.end()) | taken; }
size_t taken_by(uint64_t swap) { return swap & 0xFF; }

std::string put_by(uint64_t swap) {
  std::string put;
  for (swap -= taken_by(swap); swap; swap <<= 8) put += static_cast<char>(swap >> 56);
  return put;
}

// A radix sort by the keys. It is stable, and takes a third of the time of std::sort.
void sort_by_key(std::vector<std::pair<uint64_t, uint32_t>>& items) {
  auto sorted = items;
  for (size_t shift = 0; shift < 64; shift += 8) {
    std::array<uint32_t, 257> starts{};
    for (const auto& item : items) ++starts[(item.first >> shift & 0xFF) + 1];
    for (size_t byte = 1; byte < starts.size(); ++byte) starts[byte] += starts[byte - 1];
    for (const auto& item : items) sorted[starts[item.first >> shift & 0xFF]++] = item;
    items.swap(sorted);
  }
}

// Words of letters, in the order of their bytes. Of a large vocabulary it takes a sample, which parts no two words of one stem.
Words sorted_sample(const std::vector<std::string>& vocabulary) {
  std::vector<std::pair<uint64_t, uint32_t>> keyed;
  for (size_t number = 0; number < vocabulary.size(); ++number) {
    const std::string_view word = vocabulary[number];
    if (word.size() < kShortestStem || word.size() > kLongestWord) continue;
    const uint64_t lot = hash_bytes(word.substr(0, bytes_of_first(word, kShortestStem))) >> 32;
    if (lot * vocabulary.size() >> 32 >= kMostWords || !std::all_of(word.begin(), word.end(), may_be_letter)) continue;
    keyed.emplace_back(key_of(word.begin(), word.end()), number);
  }
  sort_by_key(keyed);
  Words words;
  for (const auto& [key, number] : keyed) words.push_back(vocabulary[number]);
  for (size_t first = 0, last = 0; first < words.size(); first = last) {
    while (last < words.size() && keyed[last].first == keyed[first].first) ++last;
    std::sort(words.begin() + first, words.begin() + last);
  }
  return words;
}

// Adds up the votes for each swap, and leaves them in the order in which the swaps first came.
template <class Vote>
void merge(std::vector<Vote>& votes) {
  std::vector<uint32_t> slots(2 * votes.size() + 1);  // 1 + a place among the merged votes
  size_t merged = 0;
  for (const Vote vote : votes) {
    size_t at = (mix(0, vote.swap) >> 32) * slots.size() >> 32;
    while (slots[at] && votes[slots[at] - 1].swap != vote.swap) at = at + 1 == slots.size() ? 0 : at + 1;
    if (slots[at]) {
      votes[slots[at] - 1].weight += vote.weight;
    } else {
      votes[merged] = vote;
      slots[at] = ++merged;
    }
  }
  votes.resize(merged);
}

template <class Vote>
void keep_heaviest(std::vector<Vote>& votes, size_t count) {
  const auto is_before = [](const Vote& a, const Vote& b) { return a.weight != b.weight ? a.weight > b.weight : a.swap < b.swap; };
  count = std::min(count, votes.size());
  std::partial_sort(votes.begin(), votes.begin() + count, votes.end(), is_before);
  votes.resize(count);
}

}  // namespace

FormGuesser::FormGuesser(const std::vector<std::string>& vocabulary) {
  std::string_view before;
  for (const std::string_view word : sorted_sample(vocabulary)) {
    if (letters_in(word) > kShortestStem) by_ending_.emplace_back(key_of(word.rbegin(), word.rend()), starts_.size());
    starts_.push_back(letters_.size());
    letters_ += word;
    shared_.push_back(std::mismatch(word.begin(), word.end(), before.begin(), before.end()).first - word.begin());
    before = word;
  }
  starts_.push_back(letters_.size());
  sort_by_key(by_ending_);
}

// Those that turn the word into another known word. Such words are its neighbours in the order of bytes.
void FormGuesser::find_swaps(size_t place, std::vector<Swap>& swaps) const {
  const std::string_view word = word_at(place);
  const size_t least_shared = std::max(bytes_of_first(word, kShortestStem), word.size() - bytes_of_last(word, kMostTaken));
  const auto add = [&](size_t other, size_t shared) {
    while (shared > least_shared && shared < word.size() && !starts_letter(word[shared])) --shared;
    const std::string_view put = word_at(other).substr(shared);
    if (put.size() < kKeyBytes && letters_in(put) <= kMostPut) swaps.push_back(swap_of(word.size() - shared, put));
  };
  size_t shared = word.size();
  for (size_t other = place + 1; other < shared_.size() && other <= place + kMostNeighbours; ++other) {
    shared = std::min<size_t>(shared, shared_[other]);
    if (shared < least_shared) break;
    add(other, shared);
  }
  shared = word.size();
  for (size_t after = place; after > 0 && after + kMostNeighbours > place; --after) {
    shared = std::min<size_t>(shared, shared_[after]);
    if (shared < least_shared) break;
    add(after - 1, shared);
  }
}

const FormGuesser::Tally& FormGuesser::tally_of(std::string_view ending) {
  const uint64_t key = key_of(ending.rbegin(), ending.rend());
  const auto [entry, is_new] = tallies_.try_emplace(key);
  Tally& tally = entry->second;
  if (!is_new) return tally;

  const uint64_t last_key = ending.size() < kKeyBytes ? key | ~uint64_t{0} >> 8 * ending.size() : key;
  const auto first = std::lower_bound(by_ending_.begin(), by_ending_.end(), Keyed{key, 0});
  const size_t words = std::upper_bound(first, by_ending_.end(), Keyed{last_key, UINT32_MAX}) - first;
  const size_t voters = std::min(words, kMostVoters);
  std::vector<Swap> swaps;
  std::vector<Vote> votes;
  for (size_t voter = 0; voter < voters; ++voter) {
    swaps.clear();
    find_swaps(first[voter * words / voters].second, swaps);
    if (swaps.empty()) continue;
    const float weight = std::pow(swaps.size(), -kFamilyPower);
    tally.voters += weight;
    for (const Swap swap : swaps) {
      if (taken_by(swap) <= ending.size()) votes.push_back({swap, weight});
    }
  }
  merge(votes);
  keep_heaviest(votes, kMostVotes);
  tally.votes = votes;
  return tally;
}

std::vector<WeightedForm> FormGuesser::guess(std::string_view word, size_t count) {
  std::vector<Vote> votes;
  const size_t letters = letters_in(word);
  for (size_t length = 1; length <= kLongestEnding && length + kShortestKept <= letters; ++length) {
    const std::string_view ending = word.substr(word.size() - bytes_of_last(word, length));
    if (ending.size() > kKeyBytes || !std::all_of(ending.begin(), ending.end(), may_be_letter)) break;
    const Tally& tally = tally_of(ending);
    const double say = (length == 1 ? 1 : kLongerSay) * tally.voters / (tally.voters + kPriorVoters);
    for (Vote& vote : votes) vote.weight *= 1 - say;
    for (const auto [swap, weight] : tally.votes) votes.push_back({swap, static_cast<float>(say * weight / tally.voters)});
  }
  merge(votes);
  for (auto& [swap, weight] : votes) {
    for (size_t n = letters_in(word.substr(word.size() - taken_by(swap))); n > 0; --n) weight *= kPerLetterTaken;
    for (size_t n = letters_in(put_by(swap)); n > 0; --n) weight *= kPerLetterPut;
  }
  keep_heaviest(votes, count);
  std::vector<WeightedForm> forms;
  for (const auto [swap, weight] : votes) {
    forms.push_back({std::string(word.substr(0, word.size() - taken_by(swap))) + put_by(swap), weight});
  }
  return forms;
}

}  // namespace morphlm
