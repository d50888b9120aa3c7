// JSON as Python writes it, which nlohmann/json would refuse in two things. NaN and Infinity are read as null. The escapes
// \udc80 to \udcff, which stand for the bytes of a file name that is not UTF-8, are read as those bytes by `bytes_of`.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace morphlm {

using Json = nlohmann::json;

// Throws Json::exception.
Json parse_json(std::string_view text);

std::string bytes_of(const Json& string);

}  // namespace morphlm
