// The .mix file of docs/formats.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace morphlm {

constexpr size_t kMaxComponents = 32;

struct ListedModel {
  std::string name;  // an address, or an absolute path
  double weight;
};

// `text` is what the file at `path` holds. Throws FileError.
std::vector<ListedModel> parse_mix_file(const std::string& path, std::string_view text);

}  // namespace morphlm
