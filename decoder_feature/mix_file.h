// The .mix file of docs/formats.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace morphlm {

struct Component {
  std::string model;  // an address, or an absolute path
  double share;       // those of a file sum to 1
};

// `text` is what the file at `path` holds. Throws FileError.
std::vector<Component> parse_mix_file(const std::string& path, std::string_view text);

}  // namespace morphlm
