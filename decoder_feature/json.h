// JSON as Python reads it, with NaN and Infinity: for .mix files and text settings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace morphlm {

struct Json {
  enum class Kind { kNull, kNumber, kString, kArray, kObject };

  struct Fault {
    size_t line;
    const char* reason;
  };

  // Throws Fault.
  static Json parse(std::string_view text);

  // The last member of that name, or null.
  const Json& operator[](std::string_view name) const;

  Kind kind = Kind::kNull;
  double number = 0;        // `true` is 1, and `false` is 0
  std::string string;       // UTF-8; \udc80 to \udcff are single bytes, as in Python's file names
  std::vector<Json> items;  // of an array or an object
  std::string name;         // of a member
};

}  // namespace morphlm
