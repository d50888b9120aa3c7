// Many words after one history: whole distributions, and the likeliest of some candidates. They give the numbers of
// Scorer::score, to within rounding.
#pragma once

#include <vector>

#include "core/neural/scorer.h"

namespace morphlm {

// For each of `count` histories, laid end to end, a row of `out` with the score of every word by id. In an open model,
// `<unk>` has ν(h).
void score_vocabulary(Scorer& scorer, const Word* histories, size_t count, float* out);

// out[i] is the score of candidates[i] if it is among their best k, and otherwise either that or -∞.
void score_likeliest(Scorer& scorer, const Word* history, const WordId* candidates, size_t count, size_t k, float* out);

}  // namespace morphlm
