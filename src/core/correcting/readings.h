// What a typed word may have been meant for. It knows nothing of the words around.
#pragma once

#include "core/correcting/costs.h"
#include "core/correcting/lexicon.h"

namespace morphlm {

struct Reading {
  std::string word, second;  // as the model spells them; a word that was run together has a second
  float ln = 0;              // of their probability with no history
  float cost = 0;            // of the edits; or for a word as it stands, what a closed model's score overstates
  bool is_edited = false, adds_accents = false, is_unseen = false, is_favoured = false;
  Letters mistake = {};  // what was typed, a tab, and what was meant

  std::string words() const { return second.empty() ? word : word + " " + second; }
  bool is_own() const { return !is_edited && !adds_accents; }
  float merit() const { return ln - cost; }
};

// A mistake that was learnt from pairs of wrong and right text.
struct Habit {
  std::string typed, meant;
  float cost;
};

// What holds for a whole text.
class Spellings {
 public:
  struct Rule {
    Letters typed, meant;
    float cost;
  };

  // `bare` has, by code, a letter without its accents, or 0 for an accent that stands alone.
  Spellings(const LanguageModel& model, const Lexicon& lexicon, std::vector<uint32_t> bare,
            const std::vector<Habit>& habits);

  char32_t bare_of(char32_t letter) const { return letter < bare_.size() ? bare_[letter] : letter; }

  // The letters of the alphabet that are this one with accents.
  const Letters& accented(char32_t letter) const { return accented_[std::min<size_t>(letter, bare_.size())]; }

  const Lexicon::Word* find_favoured(const Letters& letters) const { return favoured ? favoured->find(letters) : nullptr; }

  // In the model's case.
  std::string spelt(std::u32string_view letters) const;

  const LanguageModel& model;
  const Lexicon& lexicon;
  std::vector<Rule> rules;
  std::unique_ptr<Lexicon> favoured;  // of terms and a memory; it may be null

 private:
  const std::vector<uint32_t> bare_;
  std::vector<Letters> accented_;
};

// The word as it stands. `typed` is in small letters, here and below.
Reading own_reading(const Spellings& spellings, const Letters& typed);

// The other readings that have a chance against `own`, best first. Without `edits`, they only add accents.
std::vector<Reading> other_readings(const Spellings& spellings, const Letters& typed, const Reading& own, bool edits);

// The known words that these letters are, with any accents added.
std::vector<Reading> known_readings(const Spellings& spellings, const Letters& typed);

}  // namespace morphlm
