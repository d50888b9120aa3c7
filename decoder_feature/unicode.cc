#include "unicode.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/engine/clean_text.h"

namespace morphlm {
namespace {

constexpr UChar32 kAcute = 0xB4, kHebrew = 0x590, kNothing = ' ';

struct Character {
  UChar32 code;  // negative for bytes that are not UTF-8
  std::string_view bytes;
};

std::vector<Character> characters_of(std::string_view text) {
  std::vector<Character> characters;
  const int32_t length = text.size();
  for (int32_t at = 0; at < length;) {
    const int32_t start = at;
    UChar32 code;
    U8_NEXT(text.data(), at, length, code);
    characters.push_back({code, text.substr(start, at - start)});
  }
  return characters;
}

// What one of ICU's calls writes to a sink.
template <class Call>
std::string written_by(Call call) {
  std::string text;
  icu::StringByteSink<std::string> sink(&text);
  UErrorCode status = U_ZERO_ERROR;
  call(sink, status);
  if (U_FAILURE(status)) throw std::runtime_error(std::string("ICU failed on a word: ") + u_errorName(status));
  return text;
}

using Form = const icu::Normalizer2* (*)(UErrorCode&);

template <Form form>
const icu::Normalizer2& normaliser_of() {
  static const icu::Normalizer2* const normaliser = [] {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* const found = form(status);
    if (U_FAILURE(status)) throw std::runtime_error(std::string("ICU lacks its data: ") + u_errorName(status));
    return found;
  }();
  return *normaliser;
}

template <Form form = icu::Normalizer2::getNFCInstance>
std::string normalised(std::string_view text) {
  return written_by([&](icu::ByteSink& sink, UErrorCode& status) {
    normaliser_of<form>().normalizeUTF8(0, icu::StringPiece(text.data(), text.size()), sink, nullptr, status);
  });
}

std::string lowered(const std::string& text) {
  return written_by([&](icu::ByteSink& sink, UErrorCode& status) {
    icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
  });
}

// `text` with what `change` gives for each character.
template <class Change>
std::string mapped(std::string_view text, Change change) {
  std::string changed;
  for (const Character& character : characters_of(text)) changed += change(character);
  return changed;
}

bool is_between(UChar32 code, UChar32 first, UChar32 last) { return first <= code && code <= last; }

// The table of morphlm.text.cleaning.
std::string replacement(const Character& character) {
  const UChar32 code = character.code;
  if (is_between(code, 0x2000, 0x200A)) return " ";
  if (is_between(code, 0x202A, 0x202E) || is_between(code, 0x2060, 0x206F)) return "";
  if (is_between(code, 0xFB00, 0xFB06)) return normalised<icu::Normalizer2::getNFKCInstance>(character.bytes);
  switch (code) {
    case 0x85: case 0xA0: case 0x1680: case 0x2028: case 0x2029: case 0x202F: case 0x205F: case 0x3000: return " ";
    case 0xAD: case 0x61C: case 0x200B: case 0x200E: case 0x200F: case 0xFEFF: return "";
    case 0x2BC: case 0x2018: case 0x2019: case 0xFF07: return "'";
    case 0x2010: case 0x2011: return "-";
    default: return std::string(character.bytes);
  }
}

bool is_joiner(const Character& character) { return character.code == 0x200C || character.code == 0x200D; }

// Whether joiners between these two stand in a script that has no use for them.
bool are_needless(UChar32 before, UChar32 after) {
  const bool is_in_word = before > kNothing || after > kNothing;
  return is_in_word && is_between(before, 0, kHebrew - 1) && is_between(after, 0, kHebrew - 1);
}

std::string without_needless_joiners(std::string_view text) {
  const std::vector<Character> characters = characters_of(text);
  std::string kept;
  for (auto at = characters.begin(); at != characters.end();) {
    const auto stop = is_joiner(*at) ? std::find_if_not(at, characters.end(), is_joiner) : at + 1;
    const UChar32 before = at == characters.begin() ? kNothing : at[-1].code;
    const UChar32 after = stop == characters.end() ? kNothing : stop->code;
    if (is_joiner(*at) && are_needless(before, after)) at = stop;
    for (; at != stop; ++at) kept += at->bytes;
  }
  return kept;
}

std::string with_acutes_as_apostrophes(std::string_view text) {
  bool follows_letter = false;
  return mapped(text, [&](const Character& character) {
    const bool is_apostrophe = character.code == kAcute && follows_letter;
    follows_letter = is_between(character.code, 'a', 'z') || is_between(character.code, 'A', 'Z');
    return is_apostrophe ? "'" : character.bytes;
  });
}

std::string cleaned(std::string_view word) {
  if (is_surely_clean(word)) return std::string(word);
  const std::string replaced = mapped(normalised(word), replacement);
  const std::string text = with_acutes_as_apostrophes(without_needless_joiners(replaced));
  const size_t first = text.find_first_not_of(' '), last = text.find_last_not_of(' ');
  if (first == text.npos || text.find(' ', first) < last) return std::string(word);
  return normalised(text.substr(first, last + 1 - first));
}

std::string_view in_turkic_case(const Character& character) {
  if (character.code == 'I') return "\u0131";
  return character.code == 0x130 ? "i" : character.bytes;
}

std::string_view with_digit_zeroed(const Character& character) {
  return character.code >= 0 && u_isdigit(character.code) ? "0" : character.bytes;
}

// SentencePiece's name for a byte, such as <0xC5>.
bool is_byte_piece(std::string_view word) { return word.size() == 6 && word.substr(0, 3) == "<0x" && word[5] == '>'; }

}  // namespace

std::string respell(std::string_view word, const TextSettings& settings) {
  if (word.size() > INT32_MAX / 4 || (settings.units == "pieces" && is_byte_piece(word))) return std::string(word);
  std::string text = settings.cleans() ? cleaned(word) : std::string(word);
  if (!settings.has_options()) return text;
  if (settings.dotless_i) text = mapped(settings.composes() ? normalised(text) : text, in_turkic_case);
  if (settings.lowercase) text = lowered(text);
  if (settings.zero_digits) text = mapped(text, with_digit_zeroed);
  return settings.composes() ? normalised(text) : text;
}

std::string code_of_language(const std::string& name) {
  const icu::UnicodeString given = icu::UnicodeString::fromUTF8(name);
  const std::string coded = icu::Locale(name.c_str()).getLanguage();
  for (const char* const* code = icu::Locale::getISOLanguages(); *code; ++code) {
    icu::UnicodeString english;
    icu::Locale(*code).getDisplayLanguage(icu::Locale::getEnglish(), english);
    if (coded == *code || english.caseCompare(given, U_FOLD_CASE_DEFAULT) == 0) return *code;
  }
  icu::Locale of_country("und", name.c_str());  // such as "cz"
  UErrorCode status = U_ZERO_ERROR;
  of_country.addLikelySubtags(status);
  return name.size() == 2 ? of_country.getLanguage() : "";
}

}  // namespace morphlm
