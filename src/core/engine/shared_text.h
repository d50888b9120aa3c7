// Whether models read the same tokens, so that they can be mixed or compared.
#pragma once

#include <string>
#include <vector>

#include "core/engine/host.h"

namespace morphlm {

// The text settings that all of the models can follow. One with no options follows the others, unless it has other
// units, and an older revision follows a newer. Throws FileError, which names two that disagree.
TextSettings shared_text(const std::vector<std::string>& names, const std::vector<SharedModel>& models, Host& host);

// Whether the leader's options are a model's own, perhaps under a later revision or with other cleaning. Units aside.
bool can_follow(const TextSettings& own, const TextSettings& leader, Host& host);

// Whether a model was trained on text that had been cut into characters beforehand.
bool is_of_characters(const LanguageModel& model);

}  // namespace morphlm
