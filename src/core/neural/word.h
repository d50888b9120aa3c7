// A word of a query.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/file/string_index.h"

namespace morphlm {

using WordId = uint32_t;

struct Word {
  static constexpr WordId kUnseen = StringIndex::kAbsent;
  static constexpr WordId kNone = kUnseen + 1;

  // Word{} is no word at all. It pads, on the left, a history that is not known in full. As the word to be scored,
  // it stands for all words outside the vocabulary together.
  WordId id = kNone;
  uint64_t key = 0;           // the hash of the spelling
  std::string_view spelling;  // borrowed; read only if the word is unseen
};

}  // namespace morphlm
