#include "text_settings.h"

#include <algorithm>

namespace morphlm {
namespace {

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

}  // namespace

std::optional<TextSettings> TextSettings::from(const Json& stored) {
  if (stored.kind != Json::Kind::kObject) return {};
  TextSettings settings;
  settings.tokenize = stored["tokenize"].string;
  if (!stored["units"].string.empty()) settings.units = stored["units"].string;
  settings.lowercase = stored["lowercase"].number != 0;
  settings.zero_digits = stored["zero_digits"].number != 0;
  settings.dotless_i = stored["dotless_i"].number != 0;
  settings.keep_bytes = stored["keep_bytes"].number != 0;
  settings.revision = std::max(stored["revision"].number, 1.0);
  settings.pieces = checksum_of_pieces(stored["pieces"].string);
  return settings;
}

std::optional<TextSettings> TextSettings::parse(std::string_view json) try {
  return from(Json::parse(json));
} catch (const Json::Fault&) {
  return {};
}

}  // namespace morphlm
