#include "core/engine/shared_text.h"

#include <algorithm>
#include <unordered_set>

#include "core/engine/sentencepiece.h"
#include "core/engine/utf8.h"

namespace morphlm {
namespace {

constexpr std::string_view kSpaceMark = "\u2581";

bool is_one_character(std::string_view token) {
  if (!token.empty()) take_character(token);
  return token.empty();
}

// Han and kana, Thai, Lao, Burmese and Khmer, as in morphlm.text.detection.unspaced_scripts.
bool is_written_without_spaces(std::string_view token) {
  constexpr std::pair<uint32_t, uint32_t> kScripts[] = {{0x3040, 0x30FF},   {0x3400, 0x9FFF}, {0xF900, 0xFAFF},
                                                        {0x20000, 0x3FFFF}, {0x0E00, 0x0EFF}, {0x1000, 0x109F},
                                                        {0x1780, 0x17FF}};
  const uint32_t code = token.empty() ? 0 : take_character(token);
  return std::any_of(std::begin(kScripts), std::end(kScripts), [&](auto range) { return range.first <= code && code <= range.second; });
}

// A letter that has no piece is a token all the same, and so is a run of them.
bool is_of_pieces(const LanguageModel& model, const std::string& sentencepiece) {
  const Words pieces = pieces_in(sentencepiece);
  const std::unordered_set<std::string_view> listed(pieces.begin(), pieces.end());
  const WordList tokens = model.vocabulary();
  size_t all = 0, units = 0;
  bool has_marks = false;
  for (const std::string& token : *tokens) {
    if (token == kEnd || token == kUnknownWord) continue;
    ++all;
    units += is_one_character(token) || listed.count(token);
    has_marks |= starts_with(token, kSpaceMark) && token != kSpaceMark;
  }
  return has_marks && units >= 0.9 * all;
}

bool came_cut_as(const TextSettings& leader, const LanguageModel& model, Host& host) {
  if (leader.units == "pieces") return is_of_pieces(model, sentencepiece_of(leader, host));
  return leader.units == "words" || is_of_characters(model);
}

}  // namespace

bool is_of_characters(const LanguageModel& model) {
  const WordList tokens = model.vocabulary();
  size_t all = 0, unspaced = 0;
  bool has_space = false;
  for (const std::string& token : *tokens) {
    if (token == kEnd || token == kUnknownWord) continue;
    if (!is_one_character(token)) return false;
    ++all;
    unspaced += is_written_without_spaces(token);
    has_space |= token == kSpaceMark;
  }
  return has_space || (unspaced > 4 && 3 * unspaced > all);
}

bool can_follow(const TextSettings& own, const TextSettings& leader, Host& host) {
  if (own.revision > leader.revision || own.lowercase != leader.lowercase || own.zero_digits != leader.zero_digits) return false;
  if (own.revision == leader.revision) return own.tokenize == leader.tokenize && own.dotless_i == leader.dotless_i;
  if (own.tokenize == leader.tokenize) return true;
  // An earlier revision stored whatever name the language was given.
  return !own.tokenize.empty() && !leader.tokenize.empty() && host.language_code(own.tokenize) == leader.tokenize;
}

TextSettings shared_text(const std::vector<std::string>& names, const std::vector<SharedModel>& models, Host& host) {
  const auto by_rank = [](const SharedModel& one, const SharedModel& other) { return one->text().rank() < other->text().rank(); };
  const size_t first = std::max_element(models.begin(), models.end(), by_rank) - models.begin();
  const TextSettings& leader = models[first]->text();
  for (size_t i = 0; i < models.size(); ++i) {
    const TextSettings& own = models[i]->text();
    const auto refuse = [&](const std::string& reason) {
      throw FileError(names[first] + " and " + names[i] + " " + reason + ". Train them with the same options, or leave one out.");
    };
    if (!own.has_options() && came_cut_as(leader, *models[i], host)) continue;
    if (own.units != leader.units) refuse("have different units: " + leader.units + " and " + own.units);
    if (own.pieces != leader.pieces && sentencepiece_of(own, host) != sentencepiece_of(leader, host)) {
      refuse("have different units: the pieces of two SentencePiece models");
    }
    if (!can_follow(own, leader, host)) refuse("were trained with different text settings");
  }
  return leader;
}

}  // namespace morphlm
