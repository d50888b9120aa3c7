#include "same_text.h"

#include <algorithm>
#include <tuple>

#include "json.h"

namespace morphlm {
namespace {

constexpr std::string_view kPieceMark = "\xE2\x96\x81";

// The fields of morphlm.text.settings.TextSettings.
struct TextSettings {
  std::string tokenize, units = "words";
  bool lowercase = false, zero_digits = false, dotless_i = false;
  double revision = 1;
  uint32_t pieces = 0;  // a checksum of the SentencePiece model

  bool any() const { return !tokenize.empty() || lowercase || zero_digits || units != "words"; }

  bool can_follow(const TextSettings& other) const {
    return tokenize == other.tokenize && lowercase == other.lowercase && zero_digits == other.zero_digits &&
           (revision < other.revision || dotless_i == other.dotless_i);
  }
};

// The pieces are stored as base64 of a zlib stream. Compressors differ, but each ends with the Adler-32 of the contents.
uint32_t checksum_of_pieces(std::string_view packed) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  packed = packed.substr(0, packed.find('='));
  uint64_t bits = 0;
  for (const char digit : packed.substr(packed.size() - std::min<size_t>(packed.size(), 8))) {
    bits = bits << 6 | (kDigits.find(digit) & 63);
  }
  return bits >> packed.size() * 6 % 8;
}

TextSettings settings_of(const PartFile& file) {
  const Model* const neural = file.part.neural.get();
  if (!neural && file.settings.empty()) return {};
  try {
    const Json whole = Json::parse(neural ? neural->file.section("metadata") : std::string_view(file.settings));
    if (const Json& stored = neural ? whole["text"] : whole; stored.kind == Json::Kind::kObject) {
      const std::string& units = stored["units"].string;
      return {stored["tokenize"].string,
              units.empty() ? "words" : units,
              stored["lowercase"].number != 0,
              stored["zero_digits"].number != 0,
              stored["dotless_i"].number != 0,
              std::max(stored["revision"].number, 1.0),
              checksum_of_pieces(stored["pieces"].string)};
    }
  } catch (const Json::Fault&) {
  }
  throw FileError(file.path + (neural ? "" : ", line 1") + ": the text settings are unreadable. Copy or train it again.");
}

// Whether a model was trained on text that had been cut into these units beforehand.
bool seems_cut_into(const std::string& units, const Mixture::Part& part) {
  if (units == "words") return true;
  for (const std::string_view word : part.vocabulary()) {
    const auto letters = std::count_if(word.begin(), word.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
    if (letters < 2 || word == "<unk>" || word == "</s>") continue;
    if (units != "pieces") return false;
    if (word.substr(0, kPieceMark.size()) == kPieceMark) return true;
  }
  return units != "pieces";
}

}  // namespace

void check_same_text(const std::string& mixture, const std::vector<PartFile>& files) {
  if (files.size() < 2) return;
  std::vector<TextSettings> settings;
  for (const PartFile& file : files) settings.push_back(settings_of(file));
  const auto leader = std::max_element(settings.begin(), settings.end(), [](const auto& a, const auto& b) {
    return std::tuple(a.any(), a.revision) < std::tuple(b.any(), b.revision);
  });
  for (size_t i = 0; i < files.size(); ++i) {
    const TextSettings& own = settings[i];
    const auto refuse = [&](const std::string& reason) {
      throw FileError(mixture + ": " + files[leader - settings.begin()].path + " and " + files[i].path + " " + reason +
                      ". Train them with the same options, or leave one out.");
    };
    if (!own.any() && seems_cut_into(leader->units, files[i].part)) continue;
    if (own.units != leader->units) refuse("have different units: " + leader->units + " and " + own.units);
    if (own.pieces != leader->pieces) refuse("have different units: the pieces of two SentencePiece models");
    if (!own.can_follow(*leader)) refuse("were trained with different text settings");
  }
}

}  // namespace morphlm
