// From a row of a CTC model's output to the labels that are worth trying.
#pragma once

#include <string>
#include <vector>

#include "core/search/words/pieces.h"

namespace morphlm {

// Stands for all labels that spell nothing.
constexpr Piece kBlank = ~Piece{0};

struct LikelyLabel {
  Piece label;
  double ln;  // of its probability
};

class FrameReader {
 public:
  explicit FrameReader(const std::vector<std::string>& spellings) : spellings_(spellings) {}  // borrows them

  // The labels within `margin` nats of the best, best first, until the next call. `row` has logits, log probabilities or
  // probabilities of the first `width` labels. A row of nothing but 0 or -100 is padding, and is read as a sure blank.
  // There are none if the row is no distribution.
  const std::vector<LikelyLabel>& read(const float* row, size_t width, double margin);

 private:
  const std::vector<std::string>& spellings_;
  std::vector<LikelyLabel> likely_;
};

}  // namespace morphlm
