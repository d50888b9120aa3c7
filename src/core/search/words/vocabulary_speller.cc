#include "core/search/words/vocabulary_speller.h"

#include <array>
#include <cmath>

#include "core/engine/language_model.h"
#include "core/engine/utf8.h"

namespace morphlm {
namespace {

constexpr size_t kLettersInARow = 5, kMostSpeltWords = 200'000;
constexpr double kChanceOfAnyLetter = 0.01, kBackOffPerFollower = 2;
constexpr uint32_t kWordEdge = ' ';

// The keys of the last 0, 1, 2 and more letters.
using LetterKeys = std::array<uint64_t, kLettersInARow + 1>;

LetterKeys with_letter(const LetterKeys& before, uint32_t letter) {
  LetterKeys after{mix(1, 0)};
  for (size_t length = 0; length < kLettersInARow; ++length) after[length + 1] = mix(before[length], letter);
  return after;
}

template <class Visit>
void for_each_letter(std::string_view text, bool is_whole, Visit visit) {
  LetterKeys before{};
  for (size_t length = 0; length < kLettersInARow; ++length) before = with_letter(before, kWordEdge);
  while (!text.empty()) {
    const LetterKeys after = with_letter(before, take_character(text));
    visit(before, after);
    before = after;
  }
  if (is_whole) visit(before, with_letter(before, kWordEdge));
}

}  // namespace

VocabularySpeller::VocabularySpeller(const std::vector<std::string>& words) {
  for (size_t w = 0; w < words.size(); w += 1 + words.size() / kMostSpeltWords) {
    if (is_marker(words[w])) continue;
    for_each_letter(words[w], true, [&](const LetterKeys& before, const LetterKeys& after) {
      for (size_t length = 0; length < kLettersInARow; ++length) {
        const bool is_new = counts_.entry(after[length + 1]).own++ == 0;
        Counts& history = counts_.entry(before[length]);
        ++history.followers;
        history.distinct_followers += is_new;
      }
    });
  }
}

double VocabularySpeller::ln_of(std::string_view text, bool is_whole) const {
  double ln = 0;
  for_each_letter(text, is_whole, [&](const LetterKeys& before, const LetterKeys& after) {
    double chance = kChanceOfAnyLetter;
    for (size_t length = 0; length < kLettersInARow && counts_[before[length]].followers; ++length) {
      const Counts& history = counts_[before[length]];
      const double back_off = kBackOffPerFollower * history.distinct_followers;
      chance = (counts_[after[length + 1]].own + back_off * chance) / (history.followers + back_off);
    }
    ln += std::log(chance);
  });
  return ln;
}

}  // namespace morphlm
