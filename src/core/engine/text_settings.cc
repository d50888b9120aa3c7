#include "core/engine/text_settings.h"

#include "core/engine/json.h"
#include "core/file/model_file.h"

namespace morphlm {
namespace {

[[noreturn]] void refuse_unreadable(const std::string& place) {
  throw FileError(place + ": the text settings are unreadable. Copy or train it again.");
}

// Throws Json::exception for a field of the wrong type.
TextSettings from_json(const Json& stored, const std::string& place) {
  TextSettings settings;
  const double revision = stored.value("revision", 1.0);
  if (revision > TextSettings::kNewestRevision) {
    throw FileError(place + ": the text settings need a later morphlm. Upgrade, and build any plug-in again.");
  }
  settings.revision = std::max(revision, 1.0);
  const std::map<std::string, std::string*> names{
      {"tokenize", &settings.tokenize}, {"units", &settings.units}, {"pieces", &settings.pieces}};
  const std::map<std::string, bool*> flags{{"lowercase", &settings.lowercase}, {"zero_digits", &settings.zero_digits},
                                           {"dotless_i", &settings.dotless_i}, {"keep_bytes", &settings.keep_bytes}};
  for (const auto& [key, value] : stored.items()) {
    if (names.count(key)) {
      *names.at(key) = value.is_null() ? "" : value.get<std::string>();
    } else if (flags.count(key)) {
      *flags.at(key) = value.is_number() ? value != 0 : !value.is_null() && value.get<bool>();
    } else if (key != "revision") {
      refuse_unreadable(place);
    }
  }
  const bool is_plain_unit = settings.units == "words" || settings.units == "characters";
  const bool has_sound_units = settings.pieces.empty() ? is_plain_unit : settings.units == "pieces";
  if (settings.revision != revision || !has_sound_units) refuse_unreadable(place);
  settings.json = stored.dump();
  return settings;
}

}  // namespace

TextSettings TextSettings::parse(std::string_view json, const std::string& place) try {
  return from_json(parse_json(json), place);
} catch (const Json::exception&) {
  refuse_unreadable(place);
}

TextSettings TextSettings::of(const ModelFile& file, const std::string& place) try {
  const Json metadata = parse_json(file.section("metadata"));
  if (!metadata.at("dim").is_number() || !metadata.contains("kind") || !metadata.contains("training")) {
    file.damaged("its description is unreadable");
  }
  return from_json(metadata.at("text"), place);
} catch (const Json::exception&) {
  file.damaged("its description is unreadable");
}

}  // namespace morphlm
