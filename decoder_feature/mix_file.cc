#include "mix_file.h"

#include <limits.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/file/mapping.h"
#include "json.h"

namespace morphlm {
namespace {

constexpr double kMixVersion = 1;
constexpr size_t kMaxComponents = 32;

// `..` takes off the name before it, even if that is a link, as in Python's `normpath`.
std::string located(const std::string& folder, const std::string& name) {
  if (name.find("://") != name.npos) return name;
  const std::string whole = name[0] == '/' ? name : folder + "/" + name;
  std::string path;
  for (size_t start = 0, stop; start < whole.size(); start = stop + 1) {
    stop = std::min(whole.find('/', start), whole.size());
    const std::string step = whole.substr(start, stop - start);
    if (step == "..") {
      path.resize(path.empty() ? 0 : path.rfind('/'));
    } else if (!step.empty() && step != ".") {
      path += "/" + step;
    }
  }
  return path.empty() ? "/" : path;
}

// That of `path`, and then that of each link's target. The file has been read, so the links do not loop.
std::vector<std::string> folders_on_the_way(std::string path) {
  std::vector<std::string> folders;
  for (char buffer[PATH_MAX];;) {
    const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
    folders.push_back(realpath(folder.c_str(), buffer) ? buffer : folder);
    const ssize_t size = readlink(path.c_str(), buffer, sizeof buffer);
    if (size <= 0) return folders;
    path = (buffer[0] == '/' ? "" : folders.back() + "/") + std::string(buffer, size);
  }
}

// Parts lie beside the file itself. If some are missing there, a link on the way to it may have them all beside it.
std::string folder_of(const std::vector<Component>& components, const std::string& path) {
  const std::vector<std::string> folders = folders_on_the_way(path);
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    const auto is_there = [&](const Component& part) { return access(located(*folder, part.model).c_str(), F_OK) == 0; };
    if (std::all_of(components.begin(), components.end(), is_there)) return *folder;
  }
  return folders.back();
}

// A weight may be in quotes. What is not a number is 0.
double weight_of(const Json& weight) try {
  return weight.kind == Json::Kind::kString ? Json::parse(weight.string).number : weight.number;
} catch (const Json::Fault&) {
  return 0;
}

}  // namespace

std::vector<Component> parse_mix_file(const std::string& path, std::string_view text) {
  const auto refuse = [&path](const std::string& reason) {
    throw FileError(path + reason + ". Correct it, or run `morphlm mix` again.");
  };
  Json stored;
  try {
    stored = Json::parse(text);
  } catch (const Json::Fault& fault) {
    refuse(", line " + std::to_string(fault.line) + ": is not valid JSON: " + fault.reason);
  }
  if (stored["version"].number > kMixVersion) {
    throw FileError(path + ": has a format version that needs a later morphlm. Upgrade, and run `morphlm plugin` again.");
  }
  const char* const misshapen = ": expected a version, and components that each have a model and a weight";
  if (stored["version"].kind != Json::Kind::kNumber || stored["components"].kind != Json::Kind::kArray) refuse(misshapen);

  std::vector<Component> components;
  double total = 0;
  for (const Json& entry : stored["components"].items) {
    const std::string& model = entry["model"].string;
    if (model.empty() || model.find('\0') != model.npos || entry["weight"].kind == Json::Kind::kNull) refuse(misshapen);
    const double weight = weight_of(entry["weight"]);
    components.push_back({model, weight});
    total += weight > 0 ? weight : NAN;
  }
  if (components.empty() || components.size() > kMaxComponents || !std::isfinite(total)) {
    refuse(": expected 1 to " + std::to_string(kMaxComponents) + " components, each with a weight above 0");
  }
  const std::string folder = folder_of(components, path);
  for (Component& component : components) component = {located(folder, component.model), component.share / total};
  return components;
}

}  // namespace morphlm
