// A model that does not clean its text, among models that do.
#pragma once

#include <string>
#include <unordered_map>

#include "core/engine/host.h"

namespace morphlm {

// Pairs a clean word, both ways, with the model's likeliest spelling of it, where that is another.
using Swaps = std::unordered_map<std::string, std::string>;
Swaps swaps_for(const LanguageModel& model, const TextSettings& shared, Host& host);

// The model for text that the `shared` settings have prepared. Words only change places, so its scores still sum to 1.
SharedModel respelt(SharedModel model, const TextSettings& shared, Host& host);

}  // namespace morphlm
