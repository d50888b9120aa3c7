// Draws the next word by its probability, without scoring the whole vocabulary. The same seed draws the same word.
#pragma once

#include "core/neural/scorer.h"

namespace morphlm {

// `history` is as Scorer takes it. In an open model, `<unk>` is drawn with ν(h).
WordId draw_word(Scorer& scorer, const Word* history, uint64_t seed);

}  // namespace morphlm
