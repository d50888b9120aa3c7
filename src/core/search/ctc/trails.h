// The labels that hypotheses have written, and when. Hypotheses that begin alike share those entries.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/search/words/pieces.h"

namespace morphlm {

struct TimedWord {
  std::string text;
  uint32_t start, end;  // its first frame, and the one after its last
};

class Trails {
 public:
  using Trail = uint32_t;
  static constexpr Trail kEmpty = 0;

  // `label` begins at the frame `start`. The label before it has lasted up to `end_before`.
  Trail extended(Trail trail, Piece label, uint32_t start, uint32_t end_before) {
    entries_.push_back({trail, label, start, end_before});
    return entries_.size() - 1;
  }

  // The last label has lasted up to `end`.
  std::vector<TimedWord> words(Trail trail, uint32_t end, const std::vector<std::string>& spellings) const;

  // Once enough has piled up, forgets all other trails and numbers these anew.
  void tidy(const std::vector<Trail*>& kept);

 private:
  struct Entry {
    Trail before;
    Piece label;
    uint32_t start, end_before;
  };

  std::vector<Entry> entries_ = {Entry{}};
  size_t size_when_tidied_ = 0;
};

}  // namespace morphlm
