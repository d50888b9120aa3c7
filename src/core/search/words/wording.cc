#include "core/search/words/wording.h"

#include <cmath>

#include "core/engine/letters.h"

namespace morphlm {
namespace {

// In nats. The decoder and the model both charge for a rare word, and such a word has many pieces. Without their refund it would
// lose to common words that sound like it.
constexpr double kSettledLetterRefund = 1.4, kSettledPieceRefund = 3, kSettledWordCost = 4.4;

constexpr int kWordsAlike = 2;       // of which the last may have only begun
constexpr size_t kMostLead = 8;      // in pieces
constexpr int kMostMoreLetters = 8;  // or the same words may have been said twice

}  // namespace

int letters_in(std::string_view spelling) {
  return has_letters(spelling) ? std::count_if(spelling.begin(), spelling.end(), [](char byte) { return (byte & 0xC0) != 0x80; }) : 0;
}

double settled_nats(std::string_view spelling, const Change& change) {
  const double refund = kSettledLetterRefund * letters_in(spelling) + kSettledPieceRefund * has_letters(spelling);
  return M_LN10 * change.log10 + refund - kSettledWordCost * change.words;
}

Wording::Step Wording::Step::of(Piece piece, std::string_view spelling, const Change& change, double weight, double word_bonus) {
  const double worth = weight * (settled_nats(spelling, change) + word_bonus * change.words);
  return {piece, worth, !spelling.empty(), change.words, letters_in(spelling), change.place.term};
}

void Wording::extend(const Step& step) {
  const Point& last = recent_.back();
  Point next{mix(last.path, step.piece), 0, last.worth + step.worth, last.words + step.words, last.letters + step.letters};
  if (step.is_text) last_words_.emplace_back(next.words, step.piece);
  while (!last_words_.empty() && last_words_[0].first <= next.words - kWordsAlike) last_words_.erase(last_words_.begin());
  if (step.letters && next.words >= kWordsAlike) {
    next.ending = mix(1, uint64_t{step.term.node} << 32 | step.term.in_phrase);
    for (const auto& [word, piece] : last_words_) next.ending = mix(next.ending, piece);
  }
  if (recent_.size() > kMostLead) recent_.erase(recent_.begin());
  recent_.push_back(next);
}

std::optional<uint64_t> Wording::loser(const Wording& other) const {
  const Point& here = recent_.back();
  if (!here.ending) return std::nullopt;
  for (auto there = other.recent_.rbegin(); there != other.recent_.rend() && !has_lately_passed(there->path); ++there) {
    if (there->ending != here.ending || std::abs(there->letters - here.letters) > kMostMoreLetters) continue;
    return std::pair(here.worth, here.path) > std::pair(there->worth, there->path) ? there->path : here.path;
  }
  return std::nullopt;
}

bool Wording::has_lately_passed(uint64_t path) const {
  return std::any_of(recent_.begin(), recent_.end(), [&](const Point& each) { return each.path == path; });
}

}  // namespace morphlm
