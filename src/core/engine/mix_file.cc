#include "core/engine/mix_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "core/engine/json.h"
#include "core/file/mapping.h"

namespace morphlm {
namespace {

namespace fs = std::filesystem;

constexpr double kMixVersion = 1;
constexpr size_t kMaxBytes = 1 << 20;
constexpr const char* kMisshapen = ": expected a version, and components that each have a model and a weight";

[[noreturn]] void refuse(const std::string& path, const std::string& reason) {
  throw FileError(path + reason + ". Correct it, or run `morphlm mix` again.");
}

bool is_address(const std::string& name) { return name.find("://") != name.npos; }

// `..` takes off the name before it, even if that is a link.
std::vector<ListedModel> located(std::vector<ListedModel> models, const fs::path& folder) {
  for (ListedModel& model : models) {
    if (!is_address(model.name)) model.name = (folder / model.name).lexically_normal();
  }
  return models;
}

bool is_there(const ListedModel& model) {
  std::error_code ignored;
  return is_address(model.name) || fs::exists(model.name, ignored);
}

// Parts lie beside the file itself. If some are missing there, a link on the way to it may have them all beside it. So it
// is in Hugging Face's cache, where each file of a folder is a link to one that is named by its hash.
std::vector<ListedModel> beside(const fs::path& file, const std::vector<ListedModel>& models) {
  const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
  const std::vector<ListedModel> here = located(models, folder);
  if (!fs::is_symlink(file)) return here;
  const std::vector<ListedModel> there = beside(folder / fs::read_symlink(file), models);
  const bool only_here = !std::all_of(there.begin(), there.end(), is_there) && std::all_of(here.begin(), here.end(), is_there);
  return only_here ? here : there;
}

// A weight may be in quotes. It is 0 if they hold no number.
double weight_of(const Json& stored) {
  if (stored.is_null()) return 0;  // as NaN is read
  if (stored.is_boolean()) return stored.get<bool>();
  if (stored.is_number()) return stored.get<double>();
  std::istringstream text(stored.get<std::string>());
  text.imbue(std::locale::classic());
  double weight = 0;
  std::string rest;
  text >> weight;
  const bool is_number = !text.fail();
  text >> rest;
  return is_number && rest.empty() ? weight : 0;
}

std::vector<ListedModel> listed_in(const std::string& path, const Json& stored) {
  if (stored.at("version").get<double>() > kMixVersion) {
    throw FileError(path + ": has a format version that needs a later morphlm. Upgrade, and build any plug-in again.");
  }
  std::vector<ListedModel> models;
  double total = 0;
  for (const Json& entry : stored.at("components").get_ref<const Json::array_t&>()) {
    const ListedModel model{bytes_of(entry.at("model")), weight_of(entry.at("weight"))};
    if (model.name.empty() || model.name.find('\0') != model.name.npos) refuse(path, kMisshapen);
    total += model.weight > 0 ? model.weight : NAN;
    models.push_back(model);
  }
  if (models.empty() || models.size() > kMaxComponents || !std::isfinite(total)) {
    refuse(path, ": expected 1 to " + std::to_string(kMaxComponents) + " components, each with a weight above 0");
  }
  return models;
}

}  // namespace

std::vector<ListedModel> parse_mix_file(const std::string& path, std::string_view text) try {
  if (text.size() > kMaxBytes) refuse(path, ": is too long for a .mix file");
  return beside(path, listed_in(path, parse_json(text)));
} catch (const Json::parse_error& error) {
  const std::string_view before = text.substr(0, error.byte - 1);
  refuse(path, ", line " + std::to_string(1 + std::count(before.begin(), before.end(), '\n')) + ": is not valid JSON");
} catch (const Json::exception&) {
  refuse(path, kMisshapen);
} catch (const fs::filesystem_error& error) {
  throw FileError(path + ": " + error.code().message());
}

}  // namespace morphlm
