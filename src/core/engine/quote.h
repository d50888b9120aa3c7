// A piece of the user's input, short and printable enough for an error message.
#pragma once

#include <string>

#include "core/engine/utf8.h"

namespace morphlm {

inline std::string quote(std::string_view text) {
  constexpr int kMostCharacters = 40;
  std::string shown = "'";
  for (int count = 0; count < kMostCharacters && !text.empty(); ++count) {
    const char* const start = text.data();
    const uint32_t code = take_character(text);
    if (code < ' ') {
      shown += code == '\t' ? "\\t" : " ";
    } else {
      shown.append(start, text.data());
    }
  }
  return shown + (text.empty() ? "'" : "\u2026'");
}

}  // namespace morphlm
