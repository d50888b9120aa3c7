// How a model's text is prepared: the fields of morphlm.text.settings.TextSettings, which applies them.
#pragma once

#include <string>
#include <string_view>
#include <tuple>

namespace morphlm {

class ModelFile;

struct TextSettings {
  static constexpr int kNewestRevision = 3;

  // These throw FileError, which starts with `place`, unless this version can prepare text as the settings say.
  static TextSettings parse(std::string_view json, const std::string& place);
  static TextSettings of(const ModelFile& file, const std::string& place);

  bool has_options() const { return !tokenize.empty() || lowercase || zero_digits || units != "words"; }
  bool composes() const { return revision > 1 && !keep_bytes; }  // to NFC
  bool cleans() const { return revision > 2 && !keep_bytes; }

  // Of models that are given the same tokens, the one of the highest rank cuts the text.
  std::tuple<bool, int, bool> rank() const { return {has_options(), revision, cleans()}; }

  std::string tokenize, units = "words";
  bool lowercase = false, zero_digits = false, dotless_i = false, keep_bytes = false;
  int revision = 1;
  std::string pieces;       // the SentencePiece model, as base64 of a zlib stream
  std::string json = "{}";  // all of the above
};

}  // namespace morphlm
