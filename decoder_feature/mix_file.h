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

// `folder` is where the file really is: absolute, and without links. Throws FileError.
std::vector<Component> parse_mix_file(const std::string& path, const std::string& folder, std::string_view text);

}  // namespace morphlm
