// The characters of text that need not be UTF-8.
#pragma once

#include <cstdint>
#include <string_view>

namespace morphlm {

// A byte that is not part of a character counts as this plus the byte, as under Python's "surrogateescape".
constexpr uint32_t kStrayBytes = 0xDC00;

constexpr uint32_t kLeastCode[] = {0, 0x80, 0x800, 0x10000};  // by the number of bytes after the first

inline bool is_surrogate(uint32_t code) { return code >= 0xD800 && code < 0xE000; }

// Takes the first character off `text`, which is not empty, and returns its code point.
inline uint32_t take_character(std::string_view& text) {
  const uint8_t lead = text[0];
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const size_t following = 1 + (lead >= 0xE0) + (lead >= 0xF0);
  if (lead < 0xC2 || lead > 0xF4 || following > text.size()) return kStrayBytes + lead;
  uint32_t code = lead & (0x3F >> following);
  for (size_t i = 0; i < following; ++i) {
    if ((text[i] & 0xC0) != 0x80) return kStrayBytes + lead;
    code = code << 6 | (text[i] & 0x3F);
  }
  if (code < kLeastCode[following] || code > 0x10FFFF || is_surrogate(code)) return kStrayBytes + lead;
  text.remove_prefix(following);
  return code;
}

inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (is_surrogate(take_character(text))) return false;
  }
  return true;
}

inline bool starts_with(std::string_view text, std::string_view start) { return text.substr(0, start.size()) == start; }
inline std::string_view without_bom(std::string_view text) { return text.substr(starts_with(text, "\xEF\xBB\xBF") ? 3 : 0); }

}  // namespace morphlm
