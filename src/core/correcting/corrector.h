// Corrects one text, from its start to its end. Not thread-safe.
//
// It keeps count of how the text has been typed so far: how many sentences lack their accents, and how many words have a
// typo. Nothing depends on later lines, or on how many lines it is given at once.
#pragma once

#include <cmath>
#include <deque>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "core/correcting/search.h"

namespace morphlm {

enum class Role {
  kFixed,    // is only context
  kStop,     // and so is this, which may end a sentence
  kPart,     // of a longer word, and may get accents
  kWord,     // may be corrected in any way
  kCapital,  // the same, if it starts a sentence; elsewhere it is a name
};

struct Token {
  uint32_t word;  // from `Corrector::number_of`
  Role role;
  bool is_after_space;  // a single one, after the last token
};

// A reading of the tokens from `from` up to `to` of a line.
struct Correction {
  uint32_t line, from, to;
  std::string words;
  double chance;
  std::vector<std::pair<std::string, double>> runners_up;  // best first; the tokens' own reading is empty
};

class Corrector {
 public:
  struct Options {
    bool accents, typos;
    double confidence;  // the least chance of a correction
    size_t runners_up;
  };

  // `lexicon` is of the model without its terms and memory. `bare` is as in Spellings.
  Corrector(SharedModel model, std::shared_ptr<const Lexicon> lexicon, std::vector<uint32_t> bare,
            const std::vector<Habit>& habits, Options options);

  // Of a token in small letters.
  uint32_t number_of(const std::string& typed);

  // Frees what it has worked out for each word. Their numbers start again.
  void forget_words();

  std::vector<Correction> correct(const std::vector<std::vector<Token>>& lines);

 private:
  struct Typed {
    Letters letters;
    std::optional<Reading> own;
    std::optional<std::vector<Reading>> others;
    bool has_accents;
    Letters mistake = {};  // that it was counted as
  };

  // A token of the sentence at hand, with what it tells of how that was typed. Each is ln of a ratio of likelihoods.
  struct Evidence {
    double stripped = 0, foreign = 0, typo = -INFINITY;
    const Reading* mended = nullptr;         // the likeliest typo
    bool is_free = false, is_first = false;  // whether it may be changed, and starts the sentence
  };

  void follow_favoured_words();
  Typed& read(const Token& token);
  Evidence evidence_of(const Typed& typed, Role role, bool is_first) const;
  float cost_of_edits(const Reading& reading, const Typed& typed) const;
  void count_typos(Typed& typed, const Evidence& evidence);
  double count_stripped(const std::vector<Evidence>& evidence);
  Sentence arcs_of(const Token* first, const Token* last);
  void add_arcs(const Token* tokens, const std::vector<Evidence>& evidence, uint32_t i, double stripped, Sentence& arcs);
  void decide(const Sentence& arcs, uint32_t line, uint32_t start, std::vector<Correction>& corrections) const;

  const SharedModel model_;
  const std::shared_ptr<const Lexicon> lexicon_;
  const Options options_;
  Spellings spellings_;
  std::optional<uint64_t> revision_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::deque<Typed> typed_;
  std::deque<Reading> joined_;  // of the lines at hand
  double stripped_ = 0, sentences_ = 0, typos_ = 0, words_ = 0;  // counts that fade
  std::unordered_map<Letters, int> mistakes_;  // the number of different words that surely had each
  std::unordered_set<Letters> habits_;          // those that have become rules
  int all_mistakes_ = 0;
};

}  // namespace morphlm
