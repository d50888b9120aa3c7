#include "core/correcting/lexicon.h"

#include <cmath>
#include <map>
#include <utility>

#include "core/engine/utf8.h"

namespace morphlm {
namespace {

constexpr size_t kLongestWord = 120;  // in bytes
constexpr size_t kTripleBits = 22, kMostLetters = 100, kWordsCounted = 30000;
constexpr double kRareLetter = 1e-4;
constexpr float kLoosest = 4;

// The letters of one script nearly all differ in this remainder.
size_t pair_slot(char32_t first, char32_t second) { return (first % 251) << 8 | second % 251; }

template <class Visit>
bool all_triples(std::u32string_view letters, Visit visit) {
  uint64_t last_three = 0;
  for (size_t i = 0; i <= letters.size(); ++i) {
    last_three = (last_three << 21 | (i < letters.size() ? letters[i] : 0)) & (UINT64_MAX >> 1);
    if (!visit(last_three * 0x9E3779B97F4A7C15 >> (64 - kTripleBits))) return false;
  }
  return true;
}

bool is_of_letters(std::string_view word) {
  while (!word.empty()) {
    const uint32_t code = take_character(word);
    if (!is_letter(code) || is_surrogate(code) || (code >= '0' && code <= '9')) return false;
  }
  return true;
}

}  // namespace

Letters letters_of(std::string_view text) {
  Letters letters;
  while (!text.empty()) letters += take_character(text);
  return letters;
}

std::string text_of(std::u32string_view letters) {
  std::string text;
  for (const char32_t letter : letters) append_character(letter, text);
  return text;
}

std::vector<float> unigram_lns(const LanguageModel& model, const std::vector<std::string>& words) {
  if (words.empty()) return {};
  Runs ngrams{{words.begin(), words.end()}, {}};
  for (size_t i = 1; i <= words.size(); ++i) ngrams.ends.push_back(i);
  std::vector<float> lns = model.score_ngrams(ngrams).log10;
  for (float& ln : lns) ln *= M_LN10;
  return lns;
}

Lexicon::Lexicon(const LanguageModel& model, const std::vector<std::string>& words) : letter_case(case_of(words)) {
  const std::vector<float> lns = unigram_lns(model, words);
  std::vector<Key> keys;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].empty() || words[i].size() > kLongestWord || !is_of_letters(words[i])) continue;
    keys.emplace_back(lowered(words[i]), words_.size());
    words_.push_back({words[i], lns[i]});
  }
  std::sort(keys.begin(), keys.end());
  nodes_.push_back({0, 0, 0, -INFINITY, -1});
  grow(0, keys.data(), keys.data() + keys.size(), 0);
  count_letters(keys);
}

// The keys agree in their first `depth` bytes.
void Lexicon::grow(uint32_t node, const Key* first, const Key* last, size_t depth) {
  for (; first != last && first->first.size() == depth; ++first) {
    if (words_[first->second].ln <= nodes_[node].best) continue;
    nodes_[node].best = words_[first->second].ln;
    nodes_[node].word = first->second;
    nodes_[node].next = bit_of(0);
  }
  std::vector<std::pair<const Key*, size_t>> ends;  // of each child's keys, with its depth
  nodes_[node].first = nodes_.size();
  for (const Key* key = first; key != last;) {
    std::string_view rest = std::string_view(key->first).substr(depth);
    nodes_.push_back({take_character(rest), 0, 0, -INFINITY, -1});
    const std::string_view start = std::string_view(key->first).substr(0, key->first.size() - rest.size());
    key = std::partition_point(key, last, [&](const Key& other) { return starts_with(other.first, start); });
    ends.emplace_back(key, start.size());
  }
  nodes_[node].last = nodes_.size();
  uint32_t child = nodes_[node].first;
  for (const auto& [end, child_depth] : ends) {
    grow(child, first, end, child_depth);
    nodes_[node].best = std::max(nodes_[node].best, nodes_[child].best);
    nodes_[node].next |= bit_of(nodes_[child].letter);
    first = end;
    ++child;
  }
}

void Lexicon::count_letters(const std::vector<Key>& keys) {
  triples_.resize(1 << kTripleBits);
  looseness_.resize(1 << 16);
  std::map<char32_t, float> counts;
  double total = 0;
  for (size_t k = 0; k < keys.size(); ++k) {
    const Letters letters = letters_of(keys[k].first);
    all_triples(letters, [&](size_t slot) { return triples_[slot] = true; });
    if (k % (1 + keys.size() / kWordsCounted)) continue;
    for (const char32_t letter : letters) ++counts[letter];
    for (size_t i = 1; i < letters.size(); ++i) ++looseness_[pair_slot(letters[i - 1], letters[i])];
    total += letters.size();
  }
  for (const auto& [letter, count] : counts) {
    if (count >= kRareLetter * total) alphabet_ += letter;
  }
  std::stable_sort(alphabet_.begin(), alphabet_.end(), [&](char32_t a, char32_t b) { return counts[a] > counts[b]; });
  alphabet_.resize(std::min(alphabet_.size(), kMostLetters));

  const std::vector<float> pairs = std::exchange(looseness_, std::vector<float>(1 << 16, kLoosest));
  for (const char32_t first : alphabet_) {
    for (const char32_t second : alphabet_) {
      const size_t slot = pair_slot(first, second);
      looseness_[slot] = std::clamp(std::log(std::min(counts[first], counts[second]) / pairs[slot]), 0.0f, kLoosest);
    }
  }
}

const Lexicon::Node* Lexicon::after(const Node& start, std::u32string_view letters) const {
  const Node* node = &start;
  for (const char32_t letter : letters) {
    if (!(node->next & bit_of(letter))) return nullptr;
    const Node* const last = end(*node);
    node = std::find_if(begin(*node), last, [=](const Node& child) { return child.letter == letter; });
    if (node == last) return nullptr;
  }
  return node;
}

const Lexicon::Word* Lexicon::find(std::u32string_view letters) const {
  const Node* const node = after(root(), letters);
  return node && node->word >= 0 ? &word(*node) : nullptr;
}

float Lexicon::looseness(char32_t first, char32_t second) const { return looseness_[pair_slot(first, second)]; }

bool Lexicon::looks_like_a_word(std::u32string_view letters) const {
  return all_triples(letters, [&](size_t slot) { return triples_[slot]; });
}

}  // namespace morphlm
