// What the library needs Unicode's tables for.
#pragma once

#include <string>
#include <string_view>

#include "core/engine/text_settings.h"

namespace morphlm {

#ifdef MORPHLM_ICU
// `TextSettings.respell` of morphlm.text.settings: the Unicode form, the case and the digits. It cuts nothing, so a word
// that cleaning would make several, or none, is not cleaned. Bytes that are not UTF-8 stay as they are.
std::string respell(std::string_view word, const TextSettings& settings);

// The shortest ISO 639 code of a code, a tag or an English name. It is empty if there is none.
std::string code_of_language(const std::string& name);
#else
// A build for a device that lacks ICU takes words and names as they are.
inline std::string respell(std::string_view word, const TextSettings&) { return std::string(word); }
inline std::string code_of_language(const std::string& name) { return name; }
#endif

}  // namespace morphlm
