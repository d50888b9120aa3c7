// Words in the making: what each next piece or letter adds to the score of a hypothesis. Every search over pieces shares it.
//
// A hypothesis has the score of its finished words, and the probability that the next word begins as the unfinished one
// does. A piece gets the difference that it makes. So over a sentence the pieces add up to the model's score of its words,
// however the decoder cuts and cases them. Punctuation is only history, as the decoder hears it. A full stop before a
// space, or a boundary of the tokeniser, ends the sentence.
#pragma once

#include <memory>

#include "core/engine/language_model.h"
#include "core/search/words/beginnings.h"
#include "core/search/words/reader.h"
#include "core/search/words/term_bonus.h"

namespace morphlm {

// All that depends only on the model and the decoder. It takes a pass over the vocabulary, and threads share one.
struct WordTables {
  // Throws std::invalid_argument if the model's tokens cannot be read from these pieces.
  WordTables(SharedModel model, Pieces pieces, TextRules rules);
  WordTables(const WordTables&) = delete;

  const SharedModel model;
  const Pieces pieces;
  const Reader reader;
  const TermBonus terms;

  bool is_boundary(Piece piece) const { return piece < kinds_.size() && kinds_[piece] == kBoundary; }
  bool is_text(Piece piece) const { return piece < kinds_.size() && kinds_[piece] == kText; }

 private:
  enum Kind : uint8_t { kSpecial, kText, kBoundary };
  std::vector<Kind> kinds_;
};

// Where a hypothesis is in its sentence. The default is the start of one. Places that are equal have the same future.
struct Place {
  uint32_t history = 0, chunk = 0;  // as one WordScores numbers them; a chunk is what was written since the last space
  TermPlace term;

  bool operator==(const Place& other) const { return history == other.history && chunk == other.chunk && term == other.term; }
};

struct Change {
  Place place;  // after the piece
  float log10 = 0;
  int words = 0;         // a word counts from its first letter
  float term_bonus = 0;  // in nats, and not to be weighted with the model; below 0 where a term is left unfinished
};

// For one thread at a time. It keeps what it has worked out, also from one search to the next.
class WordScores {
 public:
  struct Options {
    double unseen_log10 = 0;  // is added for each word that a model of words lacks
    // Whether a neural model judges an unfinished word by its history, at the cost of a whole distribution for each.
    bool looks_back = true;
    double lacking_mark_log10 = 0;  // is added for each mark of punctuation that a model of words lacks
  };

  WordScores(std::shared_ptr<const WordTables> tables, Options options);
  ~WordScores();

  const WordTables& tables() const;

  Change step(const Place& place, Piece piece);
  Change finish(const Place& place);  // as a boundary does: it leads to the start of a sentence
  Place after(const Place& place, Piece piece);  // asks the model nothing

  // log10 P(</s>) after `finish`, which leaves it out. It is 0 if the sentence has ended already.
  float log10_of_end(const Place& place);

  // Optional: these steps will come. Their words are scored in one batch, which is one call to a served model.
  void expect(const std::vector<std::pair<Place, Piece>>& steps);

  bool is_between_sentences(const Place& place) const;

  // Call it before each search, and now and then in a long one. It takes in what a memory has learnt, and forgets what has
  // piled up. Only the places that are listed, and the default one, stay valid; it may number them anew.
  void tidy(const std::vector<Place*>& kept = {});

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace morphlm
