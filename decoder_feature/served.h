// A model behind `morphlm serve`, for searches.
#pragma once

#include "core/search/score_source.h"

namespace morphlm {

std::shared_ptr<ScoreSources> open_served(const std::string& address);

}  // namespace morphlm
