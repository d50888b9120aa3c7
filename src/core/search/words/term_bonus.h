// What a hypothesis earns for a listed term, letter by letter. Immutable.
//
// A recogniser charges a rare word as it spells it, so a search would drop a term before the model could favour the whole
// word. Here each letter earns a part of the term's bonus, and all is paid back if the word turns out to be another. The
// bonus is a share of the log ratio between the term's probability in the list and that of its spelling in the language. So a
// common word earns nothing, and a term earns less in a longer list.
#pragma once

#include "core/search/words/reader.h"

namespace morphlm {

struct TermPlace {
  static constexpr uint32_t kNowhere = UINT32_MAX;

  uint32_t node = 0;              // among the words that begin a term; 0 between words
  uint32_t in_phrase = kNowhere;  // among those that go on with a phrase
  uint32_t capitals = 0;          // a bit for each letter so far
  uint32_t unfinished = 0;        // the first bytes of a letter

  bool operator==(const TermPlace& other) const {
    return node == other.node && in_phrase == other.in_phrase && capitals == other.capitals && unfinished == other.unfinished;
  }
};

// The model favours the terms too, so a search gives less of their bonus as the model's weight grows.
inline double share_of_bonus(double weight) { return std::max(1 - weight, 0.5); }

class TermBonus {
 public:
  TermBonus(const SharedModel& model, const Pieces& pieces, const Reader& reader);  // borrows the pieces

  bool empty() const { return nodes_.size() == 1; }

  // Moves on by these bytes, and returns the nats that they earn or pay back.
  float step(TermPlace& place, std::string_view spelling) const;

  // The bonus of the words that these bytes would finish.
  float kept(TermPlace place, std::string_view spelling) const { return empty() ? 0 : take(place, spelling); }

  // What the word so far has earned, and may yet have to pay back.
  float promised(const TermPlace& place) const;

  // Up to `count` pieces that begin a term or go on with one: the best by their score and their bonus. Only pieces whose
  // score is below `highest` are looked at.
  Cut continuations(const TermPlace& from, const float* scores, size_t pieces, float highest, size_t count) const;

 private:
  class Builder;

  struct Node {
    uint32_t letter = 0;  // the small form of the one that leads here
    uint32_t first_child = 0, children = 0, depth = 0;
    float promised = 0;    // the most that has been earned here, by any form that goes through it
    float secured = 0;     // the bonus of a form that punctuation has ended on the way, as Coca in Coca-Cola
    bool is_form = false;  // one ends here, which has the fields below
    float bonus = 0;
    uint32_t capitals = 0;                      // that the list gives it
    uint32_t next_word = TermPlace::kNowhere;  // the root of the words that go on with its phrases
  };

  // What is known of a piece beforehand, as a step looks at all of them.
  struct Start {
    bool has_space;
    uint32_t letter;  // the first after that; 0 if it has no whole one
    float promised;   // if it begins a word; below 0 if no term begins so
  };

  static bool is_alive(const TermPlace& place) { return place.node != TermPlace::kNowhere || place.in_phrase != TermPlace::kNowhere; }
  bool is_under_way(const TermPlace& place) const { return promised(place) > 0 || (place.unfinished && is_alive(place)); }
  uint32_t child(uint32_t node, uint32_t letter) const;
  float take(TermPlace& place, std::string_view spelling) const;
  float take(TermPlace& place, uint32_t code) const;

  std::vector<Node> nodes_{1};
  const Pieces& pieces_;
  std::vector<Start> starts_;
  bool has_both_cases_;  // the decoder
  float highest_ = 0;    // bonus
};

}  // namespace morphlm
