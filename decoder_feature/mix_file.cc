#include "mix_file.h"

#include <algorithm>
#include <cmath>

#include "core/mapping.h"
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

// A weight may be in quotes. What is not a number is 0.
double weight_of(const Json& weight) try {
  return weight.kind == Json::Kind::kString ? Json::parse(weight.string).number : weight.number;
} catch (const Json::Fault&) {
  return 0;
}

}  // namespace

std::vector<Component> parse_mix_file(const std::string& path, const std::string& folder, std::string_view text) {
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
    components.push_back({located(folder, model), weight});
    total += weight > 0 ? weight : NAN;
  }
  if (components.empty() || components.size() > kMaxComponents || !std::isfinite(total)) {
    refuse(": expected 1 to " + std::to_string(kMaxComponents) + " components, each with a weight above 0");
  }
  for (Component& component : components) component.share /= total;
  return components;
}

}  // namespace morphlm
