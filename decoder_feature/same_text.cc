#include "same_text.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "json.h"
#include "respelling.h"

namespace morphlm {
namespace {

constexpr std::string_view kPieceMark = "\xE2\x96\x81";

// Across revisions the languages may be written differently, and only Python can tell whether they are the same.
bool can_follow(const TextSettings& own, const TextSettings& leader) {
  if (own.lowercase != leader.lowercase || own.zero_digits != leader.zero_digits) return false;
  if (own.revision < leader.revision) return own.tokenize.empty() == leader.tokenize.empty();
  return own.tokenize == leader.tokenize && own.dotless_i == leader.dotless_i;
}

TextSettings settings_of(const PartFile& file) {
  const Model* const neural = file.part.neural.get();
  if (!neural && file.settings.empty()) return {};
  try {
    const Json whole = Json::parse(neural ? neural->file.section("metadata") : std::string_view(file.settings));
    if (const auto settings = TextSettings::from(neural ? whole["text"] : whole)) return *settings;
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

// With no history, and minus infinity for a word that the model lacks.
float log10_of(std::string_view spelling, const Mixture::Part& part) {
  if (part.neural) {
    const Word word = part.neural->word(spelling);
    return part.neural->is_oov(word) ? -INFINITY : part.neural->unigram(word);
  }
  const uint32_t id = part.backoff->words().find(spelling);
  return id == BackoffWords::kUnknown ? -INFINITY : part.backoff->table()[id].as_target;
}

}  // namespace

Mixture::Part respelt(const PartFile& file, const TextSettings& shared) {
  Mixture::Part part = file.part;
  if (!shared.cleans() || settings_of(file).cleans()) return part;
  TextSettings cleaning;
  cleaning.revision = shared.revision;
  std::unordered_map<std::string, std::string> likeliest;
  for (const std::string_view word : part.vocabulary()) {
    const std::string clean = respell(word, cleaning);
    if (clean == word || clean == "<s>" || clean == "</s>" || clean == "<unk>") continue;
    std::string& own = likeliest.try_emplace(clean, clean).first->second;
    if (log10_of(word, part) > log10_of(own, part)) own = word;
  }
  for (const auto& [clean, own] : likeliest) {
    if (clean != own) part.swaps.insert({{clean, own}, {own, clean}});
  }
  return part;
}

TextSettings shared_settings(const std::string& mixture, const std::vector<PartFile>& files) {
  std::vector<TextSettings> settings;
  for (const PartFile& file : files) settings.push_back(settings_of(file));
  const auto leader = std::max_element(settings.begin(), settings.end(), [](const auto& a, const auto& b) {
    return std::tuple(a.has_options(), a.revision, a.cleans()) < std::tuple(b.has_options(), b.revision, b.cleans());
  });
  for (size_t i = 0; i < files.size(); ++i) {
    const TextSettings& own = settings[i];
    const auto refuse = [&](const std::string& reason) {
      throw FileError(mixture + ": " + files[leader - settings.begin()].path + " and " + files[i].path + " " + reason +
                      ". Train them with the same options, or leave one out.");
    };
    if (!own.has_options() && seems_cut_into(leader->units, files[i].part)) continue;
    if (own.units != leader->units) refuse("have different units: " + leader->units + " and " + own.units);
    if (own.pieces != leader->pieces) refuse("have different units: the pieces of two SentencePiece models");
    if (!can_follow(own, *leader)) refuse("were trained with different text settings");
  }
  return *leader;
}

}  // namespace morphlm
