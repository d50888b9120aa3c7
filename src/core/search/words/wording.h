// Settles between two hypotheses of a recording that differ in some words and then go on alike.
//
// A search compares beams of equally many pieces, so it mostly compares different amounts of speech. Two that have come to the
// same words can be compared where each wrote them. The worse is then dropped, which also makes room for other beams.
#pragma once

#include <optional>

#include "core/search/words/word_scores.h"

namespace morphlm {

// Of a piece, with its space. A letter counts at its first byte, and punctuation has none.
int letters_in(std::string_view spelling);

// What the model makes of a piece, in nats and before the weight, where texts of the same speech are compared.
double settled_nats(std::string_view spelling, const Change& change);

class Wording {
 public:
  // What a piece adds.
  struct Step {
    static Step of(Piece piece, std::string_view spelling, const Change& change, double weight, double word_bonus);

    Piece piece;
    double worth;  // in nats. `of` gives the model's part, and the search adds the rest.
    bool is_text = true;
    int words = 0, letters = 0;
    TermPlace term = {};
  };

  void extend(const Step& step);

  // If `other` has lately been at the words where this one is now: the path of the worse of the two up to there.
  std::optional<uint64_t> loser(const Wording& other) const;
  bool has_lately_passed(uint64_t path) const;

 private:
  struct Point {
    uint64_t path = 1;    // the key of all its pieces
    uint64_t ending = 0;  // that of its last words, if it ends in a letter
    double worth = 0;
    int words = 0, letters = 0;
  };

  std::vector<Point> recent_{Point{}};
  std::vector<std::pair<int, Piece>> last_words_;  // their pieces, each with the number of its word
};

}  // namespace morphlm
