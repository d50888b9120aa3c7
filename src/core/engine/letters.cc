#include "core/engine/letters.h"

#include <locale.h>
#include <wctype.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include <stdexcept>

#include "core/engine/utf8.h"
#include "core/engine/words.h"

namespace morphlm {
namespace {

constexpr uint32_t kSharpS = 0xDF, kCapitalSigma = 0x3A3, kLastSigma = 0x3C2, kNonJoiner = 0x200C, kJoiner = 0x200D;
constexpr size_t kWordsSampled = 1000;
constexpr double kStrayShare = 0.005;

#ifdef __APPLE__
constexpr char kLocale[] = "UTF-8";
#else
constexpr char kLocale[] = "C.UTF-8";
#endif

locale_t unicode_tables() {
  static const locale_t tables = newlocale(LC_CTYPE_MASK, kLocale, nullptr);
  if (!tables) throw std::runtime_error(std::string("this system lacks the locale ") + kLocale + ", which tells letters and their case");
  return tables;
}

}  // namespace

bool is_letter(uint32_t code) {
  if (code < 0x80) return (code | 0x20) - 'a' < 26 || code - '0' < 10 || code == '_';
  static const wctype_t marks = wctype_l("combining", unicode_tables());
  if (is_surrogate(code) || code == kNonJoiner || code == kJoiner) return true;
  return iswalnum_l(code, unicode_tables()) || iswctype_l(code, marks, unicode_tables());
}

bool has_letters(std::string_view text) {
  while (!text.empty()) {
    if (is_letter(take_character(text))) return true;
  }
  return false;
}

uint32_t lowered(uint32_t code) { return code < 0x80 ? code + 32 * (code - 'A' < 26) : towlower_l(code, unicode_tables()); }
uint32_t raised(uint32_t code) { return code < 0x80 ? code - 32 * (code - 'a' < 26) : towupper_l(code, unicode_tables()); }

void append_character(uint32_t code, std::string& text) {
  if (code < 0x80 || is_surrogate(code)) return text.push_back(code & 0xFF);
  const int following = 1 + (code >= kLeastCode[2]) + (code >= kLeastCode[3]);
  text.push_back(0xFF80 >> following | code >> 6 * following);
  for (int left = following - 1; left >= 0; --left) text.push_back(0x80 | (code >> 6 * left & 0x3F));
}

std::string lowered(std::string_view text) {
  std::string small;
  for (uint32_t before = ' '; !text.empty();) {
    const uint32_t code = take_character(text);
    std::string_view rest = text;
    const bool is_last_sigma = code == kCapitalSigma && is_letter(before) && (rest.empty() || !is_letter(take_character(rest)));
    append_character(is_last_sigma ? kLastSigma : lowered(code), small);
    before = code;
  }
  return small;
}

std::string raised(std::string_view text) {
  std::string capitals;
  while (!text.empty()) {
    const uint32_t code = take_character(text);
    if (code == kSharpS) capitals += "SS";
    else append_character(raised(code), capitals);
  }
  return capitals;
}

std::string capitalised(std::string_view text) {
  std::string word;
  if (!text.empty()) append_character(raised(take_character(text)), word);
  return word.append(text);
}

Case case_of(const std::vector<std::string>& words) {
  size_t sampled = 0, with_capitals = 0, with_small = 0;
  for (size_t i = 0; i < words.size(); i += 1 + words.size() / kWordsSampled) {
    if (is_marker(words[i])) continue;
    ++sampled;
    with_capitals += lowered(words[i]) != words[i];
    with_small += raised(words[i]) != words[i];
  }
  if (with_capitals <= kStrayShare * sampled) return Case::kLower;
  return with_small <= kStrayShare * sampled ? Case::kUpper : Case::kMixed;
}

std::string in_case(std::string_view text, Case wanted) {
  if (wanted == Case::kMixed) return std::string(text);
  return wanted == Case::kLower ? lowered(text) : raised(text);
}

}  // namespace morphlm
