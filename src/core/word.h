// A word of a query.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/string_index.h"

namespace morphlm {

using WordId = uint32_t;

struct Word {
  static constexpr WordId kUnseen = StringIndex::kAbsent;
  static constexpr WordId kNone = kUnseen + 1;

  // Word{} is no word at all. It pads, on the left, a history that is not known in full.
  WordId id = kNone;
  uint64_t key = 0;           // the hash of the spelling
  std::string_view spelling;  // borrowed; read only to compose an unseen word of a history
};

}  // namespace morphlm
