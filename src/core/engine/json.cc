#include "core/engine/json.h"

#include "core/engine/utf8.h"

namespace morphlm {

// A stray byte passes through the parser as NUL and two hexadecimal digits.
Json parse_json(std::string_view text) {
  std::string strict;
  bool in_string = false;
  while (!text.empty()) {
    size_t length = 1;
    std::string_view replacement;
    if (!in_string) {
      for (const std::string_view name : {"NaN", "Infinity", "-Infinity"}) {
        if (!starts_with(text, name)) continue;
        length = name.size();
        replacement = "null";
      }
    } else if (starts_with(text, "\\udc")) {
      length = 4;
      replacement = "\\u0000";
    } else if (text[0] == '\\') {
      const bool starts_pair = starts_with(text, "\\ud") && text.substr(3, 1).find_first_of("89ab") == 0;
      length = starts_pair ? 12 : 2;
    }
    if (text[0] == '"') in_string = !in_string;
    strict += replacement.empty() ? text.substr(0, length) : replacement;
    text.remove_prefix(std::min(length, text.size()));
  }
  return Json::parse(strict);
}

std::string bytes_of(const Json& string) {
  std::string bytes = string.get<std::string>();
  for (size_t at = bytes.find('\0'); at != bytes.npos; at = bytes.find('\0', at + 1)) {
    const long byte = std::strtol(bytes.substr(at + 1, 2).c_str(), nullptr, 16);
    if (byte >= 0x80) bytes.replace(at, 3, 1, static_cast<char>(byte));
  }
  return bytes;
}

}  // namespace morphlm
