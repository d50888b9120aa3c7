#include "core/engine/memory/word_facts.h"

#include <cmath>

#include "core/file/hash.h"

namespace morphlm {
namespace {

constexpr size_t kEndingsALetter = 32;
constexpr float kFlatness = 0.8f;  // a word's weight is this power of its probability
constexpr float kLeastLog10 = -20;

bool continues_a_letter(char byte) { return (byte & 0xC0) == 0x80; }

float weight_for(float log10) { return std::pow(10.0f, kFlatness * std::max(log10, kLeastLog10)); }

}  // namespace

Stemmed::Stemmed(std::string_view spelling) : spelling(spelling) {
  constexpr size_t kKept = 8;  // hashes of the latest beginnings
  uint64_t hashes[kKept], hash = 1;
  size_t ends[kKept];
  for (size_t at = 0; at < spelling.size(); ++at) {
    hashes[letters % kKept] = hash;
    ends[letters % kKept] = at;
    letters += at == 0 || !continues_a_letter(spelling[at]);
    hash = ((hash << 23 | hash >> 41) ^ static_cast<uint8_t>(spelling[at])) * 0x9E3779B97F4A7C15;
  }
  hashes[letters % kKept] = keys[0] = hash;
  ends[letters % kKept] = spelling.size();
  if (letters < kShortestStem) return;
  stems = std::min(letters - kShortestStem + 1, kMostStems);
  for (size_t k = 0; k < kMostStems; ++k) keys[k] = hashes[(letters - k) % kKept];
  for (size_t k = 0; k <= kMostStems; ++k) starts[k] = ends[(letters - k) % kKept];
}

WordFacts::WordFacts(const std::vector<std::string>& vocabulary, const float* log10)
    : words_(vocabulary.size()), stems_(vocabulary.size()) {
  for (size_t w = 0; w < vocabulary.size(); ++w) {
    if (vocabulary[w] == kUnknownWord) continue;
    const Stemmed word(vocabulary[w]);
    const float weight = weight_for(log10[w]);
    words_.entry(word.keys[0]) = {std::pow(10.0f, std::max(log10[w], kLeastLog10)), weight};
    for (size_t k = 0; k < word.stems; ++k) stems_.entry(word.keys[k]) += weight;
  }
  count_endings(vocabulary);
}

// An ending counts where another word has the same stem.
void WordFacts::count_endings(const std::vector<std::string>& vocabulary) {
  using Counts = std::unordered_map<std::string_view, size_t>;
  std::unordered_map<std::string_view, Counts> by_letter;
  for (const std::string& spelling : vocabulary) {
    const Stemmed word(spelling);
    const float weight = of(word).weight;
    for (size_t k = 0; weight && k < word.stems; ++k) {
      if (stems_[word.keys[k]] > weight) ++by_letter[word.last_letter(k)][word.from_last_letter(k)];
    }
  }
  for (const auto& [letter, counts] : by_letter) {
    std::vector<std::pair<size_t, std::string_view>> commonest;
    for (const auto& [ending, count] : counts) commonest.emplace_back(count, ending);
    std::sort(commonest.rbegin(), commonest.rend());
    commonest.resize(std::min(commonest.size(), kEndingsALetter));
    float total = 0;
    for (const auto& [count, ending] : commonest) total += count;
    for (const auto& [count, ending] : commonest) {
      ending_shares_.entry(hash_bytes(ending)) = count / total;
      endings_[std::string(letter)].emplace_back(ending.substr(letter.size()));
    }
  }
}

const std::vector<std::string>& WordFacts::endings_after(std::string_view letter) const {
  static const std::vector<std::string> none;
  const auto found = endings_.find(std::string(letter));
  return found == endings_.end() ? none : found->second;
}

float WordFacts::share_of_ending(std::string_view letter_and_ending) const { return ending_shares_[hash_bytes(letter_and_ending)]; }

}  // namespace morphlm
