// Another model's sources, with a user's terms. The terms stay in this process, also if the model is served.
#pragma once

#include "core/engine/terms/term.h"
#include "core/search/score_source.h"

namespace morphlm {

// The forms are guessed from `plain`, which is the same model without any memory or terms. Throws as `tokens_of` does.
std::shared_ptr<ScoreSources> with_terms(std::shared_ptr<ScoreSources> model, const LanguageModel& plain,
                                         const std::vector<Term>& terms);

}  // namespace morphlm
