#include "core/engine/clean_text.h"

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "core/engine/utf8.h"

namespace morphlm {
namespace {

// Characters that cleaning keeps, and that pass the quick check for NFC of Unicode's annex 15.
struct Range {
  uint32_t first, last;
  uint8_t combining_class = 0;
};

constexpr Range kKept[] = {
    // Latin, Greek, Cyrillic, Armenian and Hebrew
    {0x00A1, 0x00AC}, {0x00AE, 0x00B3}, {0x00B5, 0x02BB}, {0x02BD, 0x02FF}, {0x0388, 0x0482}, {0x048A, 0x058F},
    {0x05D0, 0x05F4},
    // Arabic
    {0x060C, 0x060C}, {0x061B, 0x061B}, {0x061F, 0x064A}, {0x064B, 0x064B, 27}, {0x0660, 0x066F}, {0x0671, 0x06D5},
    {0x06F0, 0x06FF},
    // Devanagari
    {0x0900, 0x093B}, {0x093D, 0x094C}, {0x094D, 0x094D, 9}, {0x0960, 0x097F},
    // Thai
    {0x0E01, 0x0E37}, {0x0E38, 0x0E39, 103}, {0x0E3F, 0x0E47}, {0x0E48, 0x0E4B, 107}, {0x0E4C, 0x0E5B},
    // Georgian, Ethiopic and Vietnamese
    {0x10A0, 0x10FF}, {0x1200, 0x135A}, {0x1360, 0x137C}, {0x1E00, 0x1EFF},
    // Punctuation and symbols
    {0x2012, 0x2017}, {0x201A, 0x2027}, {0x2030, 0x205E}, {0x2070, 0x20BF}, {0x2100, 0x2125}, {0x212C, 0x2328},
    {0x232B, 0x2ADB},
    // Kana, Han, Hangul, wide forms and emoji
    {0x3001, 0x3029}, {0x3041, 0x3096}, {0x309B, 0x30FF}, {0x3400, 0x9FFF}, {0xAC00, 0xD7A3}, {0xFE0E, 0xFE0F},
    {0xFF01, 0xFF06}, {0xFF08, 0xFFEE}, {0x1F300, 0x1FAFF},
};

const Range* range_of(uint32_t code) {
  const auto is_before = [](const Range& range, uint32_t code) { return range.last < code; };
  const Range* const range = std::lower_bound(std::begin(kKept), std::end(kKept), code, is_before);
  return range != std::end(kKept) && range->first <= code ? range : nullptr;
}

// Whether the first bytes show all characters to be ASCII, accented Latin or Cyrillic. It has no branch, so that the
// compiler takes many bytes at once.
bool is_latin_or_cyrillic(std::string_view utf8) {
  uint8_t others = 0;
  for (const uint8_t byte : utf8) others |= (byte == 0xC2) | ((byte >= 0xCA) & (byte != 0xD0) & (byte != 0xD1));
  return !others;
}

}  // namespace

bool is_surely_clean(std::string_view utf8) {
  if (is_latin_or_cyrillic(utf8)) return true;
  uint8_t last_class = 0;
  while (!utf8.empty()) {
    const uint32_t code = take_character(utf8);
    if (code < 0x80) {
      last_class = 0;
      continue;
    }
    const Range* const range = range_of(code);
    if (!range || (range->combining_class && range->combining_class < last_class)) return false;
    last_class = range->combining_class;
  }
  return true;
}

}  // namespace morphlm
