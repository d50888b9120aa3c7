// A decoder's word as a model spells it.
#pragma once

#include <string>
#include <string_view>

#include "text_settings.h"

namespace morphlm {

#ifdef MORPHLM_ICU
// `TextSettings.respell` of morphlm.text.settings: the Unicode form, the case and the digits. It cuts nothing, so a word
// that cleaning would make several, or none, is not cleaned. Bytes that are not UTF-8 stay as they are.
std::string respell(std::string_view word, const TextSettings& settings);
#else
// A build for a device that lacks ICU takes words as they are.
inline std::string respell(std::string_view word, const TextSettings&) { return std::string(word); }
#endif

}  // namespace morphlm
