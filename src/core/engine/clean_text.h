// Tells text that morphlm.text.cleaning would leave as it is, so that it can be scored with no Python on the way.
#pragma once

#include <string_view>

namespace morphlm {

// True only if cleaning changes nothing. It knows the usual letters of the most used scripts, and doubts the rest.
bool is_surely_clean(std::string_view utf8);

}  // namespace morphlm
