// The fields of morphlm.text.settings.TextSettings, as a model stores them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "json.h"

namespace morphlm {

struct TextSettings {
  // Nothing if `stored` is no object.
  static std::optional<TextSettings> from(const Json& stored);
  static std::optional<TextSettings> parse(std::string_view json);

  bool has_options() const { return !tokenize.empty() || lowercase || zero_digits || units != "words"; }
  bool composes() const { return revision > 1 && !keep_bytes; }  // to NFC
  bool cleans() const { return revision > 2 && !keep_bytes; }

  std::string tokenize, units = "words";
  bool lowercase = false, zero_digits = false, dotless_i = false, keep_bytes = false;
  double revision = 1;
  uint32_t pieces = 0;  // a checksum of the SentencePiece model
};

}  // namespace morphlm
