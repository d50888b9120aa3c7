#include "core/file/packed/parts.h"

#include <cstdlib>

#include "core/backoff/ngram_table.h"

namespace morphlm {
namespace {

constexpr size_t kLengths = 33;  // what bit_length can give

// The last `count` bytes before `end`.
uint64_t tail(const std::string& text, size_t end, size_t count) {
  uint64_t bytes = 1;
  for (size_t at = end - std::min(end, count); at < end; ++at) bytes = bytes << 8 | static_cast<unsigned char>(text[at]);
  return bytes;
}

// Steps of about 1.4 times.
size_t size_band(uint32_t x) { return x < 4 ? x : 2 * bit_length(x) - 2 + (x >> (bit_length(x) - 2) & 1); }

}  // namespace

// Each is the one before it, less some bytes at the end, and then its own up to a line feed.
void code_strings(Coder& coder, std::vector<std::string>& strings, size_t count) {
  SymbolOdds letters;
  std::vector<NumberOdds> dropped(256);
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    const std::string given = coder.writes ? strings[i] + '\n' : "";
    const size_t common = std::mismatch(text.begin(), text.end(), given.begin(), given.end()).first - text.begin();
    const size_t context = std::min<size_t>(text.size(), 15) * 16 + tail(text, text.size(), 1) % 16;
    const size_t less = coder.natural(dropped[context], text.size() - common);
    require(less <= text.size());
    uint64_t replaced = less ? static_cast<unsigned char>(text[text.size() - less]) + 2 : 1;  // the next byte is above it
    text.resize(text.size() - less);
    while (true) {
      const size_t at = text.size();
      const auto after = [&](size_t bytes) { return mix(replaced, tail(text, at, replaced ? bytes - 1 : bytes)); };
      const unsigned char written = coder.writes ? given[at] : 0;
      const char next = coder.symbol(letters, {after(1), after(2), after(replaced ? 3 : 4)}, 8, written);
      if (next == '\n') break;
      text += next;
      replaced = 0;
    }
    if (!coder.writes) strings.push_back(text);
  }
}

void PackedWords::code(Coder& coder, size_t words, size_t parents_in_all) {
  code_strings(coder, spellings, words);
  counts.resize(words);
  parents.resize(words);
  unigrams.resize(words);
  SymbolOdds of_parents;
  NumberOdds of_counts[16], of_unigrams[kLengths];
  for (size_t i = 0; i < words; ++i) {
    const std::string& word = spellings[i];
    counts[i] = coder.natural(of_counts[std::min<size_t>(word.size(), 15)], counts[i]);
    const bool is_rare = counts[i] < 12;  // and so, by default, with the other words of its ending
    const auto ending = [&](size_t bytes) { return 2 * tail(word, word.size(), bytes) + is_rare; };
    parents[i] = coder.symbol(of_parents, {ending(0), ending(2), ending(3), ending(4)}, bit_length(parents_in_all - 1), parents[i]);
    require(parents[i] < parents_in_all);
    unigrams[i] = coder.integer(of_unigrams[bit_length(counts[i])], unigrams[i]);
  }
}

uint32_t code_biases(Coder& coder, uint32_t fineness, std::vector<int32_t>& steps, const uint32_t* counts) {
  std::vector<NumberOdds> odds(2 * kLengths);
  fineness = coder.natural(odds.back(), fineness);
  require(fineness > 0);
  for (size_t w = 0; w < steps.size(); ++w) steps[w] = coder.integer(odds[size_band(counts[w])], steps[w]);
  return fineness;
}

// A number is expected to be about as large as those before it in its row.
int RowCoder::code(Coder& coder, int level, int16_t* numbers, size_t count) {
  const bool is_zero = coder.bit(zero_row_[last_level_][zeros_ % 16], !level);
  zeros_ = 2 * zeros_ + is_zero;
  last_level_ = 0;
  if (is_zero) return 0;
  const int64_t found = last_above_0_ + coder.integer(level_[last_above_0_], level - last_above_0_);
  require(found > 0 && found < kLevels);
  uint32_t recent = 0;  // 64 times their mean size
  for (size_t k = 0; k < count; ++k) {
    const size_t size = std::min(size_band(recent / 4), kSizes - 1);
    const int64_t number = coder.integer(number_[(found * kColumnBands + bit_length(k)) * kSizes + size], numbers[k]);
    require(std::abs(number) <= kLargest);
    numbers[k] = number;
    const int32_t change = 64 * std::abs(number) - recent;
    recent += k < 16 ? change / static_cast<int32_t>(k + 1) : change >> 4;
  }
  last_level_ = found;
  last_above_0_ = found;
  return found;
}

void PackedTrie::code(Coder& coder, size_t words) {
  history.resize(std::max(history.size(), words + 1));
  suffix.resize(history.size());
  last.assign(words + 1, 0);
  for (size_t w = 0; w < words; ++w) last[w + 1] = w;
  children = {1, static_cast<uint32_t>(words + 1)};
  std::vector<NumberOdds> sizes(2 * kLengths), gaps(kLengths * kLengths);
  for (uint32_t node = 1; node < last.size(); ++node) {
    const uint32_t first = children[suffix[node]], end = children[suffix[node] + 1];
    uint32_t size = 0;
    while (coder.writes && last.size() + size < history.size() && history[last.size() + size] == node) ++size;
    const size_t context = node > words ? bit_length(end - first) : kLengths + bit_length(children[node] - children[node - 1]);
    if (first != end) size = coder.natural(sizes[context], size);
    require(size <= end - first && last.size() + size < kNoNode / 2);
    history.resize(std::max(history.size(), last.size() + size), node);
    suffix.resize(history.size());
    for (uint32_t next = first; size; --size) {
      NumberOdds& odds = gaps[bit_length((end - next) / size) * kLengths + bit_length(next - first)];
      const uint32_t gap = coder.natural(odds, suffix[last.size()] - next);
      require(gap < end - next);
      suffix[last.size()] = next + gap;
      last.push_back(last[next + gap]);
      next += gap + 1;
    }
    children.push_back(last.size());
  }
}

void code_counts(Coder& coder, const PackedTrie& trie, std::vector<int32_t>& steps) {
  std::vector<NumberOdds> odds(2 * kLengths);
  for (size_t node = trie.children[1]; node < steps.size(); ++node) {
    const uint32_t first = trie.children[trie.history[node]], siblings = trie.children[trie.history[node] + 1] - first;
    const int64_t before = node == first ? 0 : steps[node - 1];
    const int64_t found = before + coder.integer(odds[2 * bit_length(siblings) + (node == first)], steps[node] - before);
    require(std::abs(found) < 400);
    steps[node] = found;
  }
}

}  // namespace morphlm
