// The section "speller_tree": the nodes of core/neural/unseen/speller.h in their order, without the links between them.
#pragma once

#include <vector>

#include "core/neural/unseen/speller.h"

namespace morphlm {

struct SpellerTwig {
  static constexpr uint16_t kHasChildren = 1 << 15, kIsLastChild = 1 << 14;

  uint16_t letter;  // with those two flags
  uint8_t cost;
  uint8_t back_off;  // or, if the letter is the word's end, the word's ending
};

// Throws std::invalid_argument if a letter or an ending does not fit.
std::vector<SpellerTwig> speller_tree(const SpellerNode* nodes, size_t size);

// Throws std::invalid_argument unless each n-gram has its history and its suffix.
std::vector<SpellerNode> linked_nodes(const SpellerTwig* tree, size_t size);

}  // namespace morphlm
