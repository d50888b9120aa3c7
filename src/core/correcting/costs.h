// What the corrector assumes of mistakes. A cost is in nats, and is taken from the model's ln P of a reading. The numbers
// were chosen on Czech and Polish validation text. That has no capitals and no typos in short words, so those are by hand.
#pragma once

#include <cmath>

namespace morphlm::costs {

// Of each kind of edit, in a word that has a typo.
constexpr float kMissing = 3, kSwapped = 3, kExtra = 6.5, kDoubled = 4.5, kReplaced = 6.5, kWrongAccent = 4;
constexpr float kOneForTwo = 7.5, kMissingSpace = 3.5, kExtraSpace = 5.5;

// Added for a word's second edit, for one in its last two letters, and for one in a word of three letters.
constexpr float kSecond = 3.5, kInEnding = 1, kInShortWord = 2;

// Added where the model lacks the reading.
constexpr float kUnseenEdit = -1, kUnseenAccents = 0.5, kUnseenName = 1.5;

// Added in a word that may be a name.
constexpr float kCapital = 3;

// Of missing accents in a sentence that has others.
constexpr float kMissingAccents = 2.5;

// A typo is sure if its reading gains this much on the word, out of context.
constexpr float kSure = 7.5;

// Of a word's having a typo, where this share of the words have a sure one.
inline float of_typo(double rate) { return -1.3 * std::log(std::fmax(rate, 0.002)) - 1.8; }

// A text starts as if it had these.
constexpr double kFirstWords = 40, kFirstRate = 0.02, kFirstMistakes = 10, kFirstStrippedShare = 0.05;

// A word has a place for any one mistake about once in so many times.
constexpr double kWordsForAMistake = 7;

// A mistake that is in so many words, and is such a share of all, is tried in unseen words too, and twice in a word.
constexpr float kHabitCount = 2, kHabitShare = 0.01, kHabit = 2;

// A typo is mended only if its reading is so many times as likely as the word as it stands.
constexpr double kLeastOdds = 9;

// Of a run of words in another language, and of each word in it.
constexpr float kForeignRun = 18;
inline float of_foreign_word(size_t letters) { return 4 + 1.9 * letters; }

// A closed model gives an unseen word the score of one that it saw once. This is taken from that.
inline float of_unspelt_word(size_t letters) { return 4 + 0.5 * letters; }

// Out of context, a reading is dropped if it is so far behind the word as it stands, or behind the best other.
constexpr float kEditMargin = 6.5, kAccentMargin = 5, kSpread = 8;

}  // namespace morphlm::costs
