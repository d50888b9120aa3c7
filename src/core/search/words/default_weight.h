// How much a model should count in a neural decoder, by how well that knows the model's language.
#pragma once

#include "core/search/words/word_scores.h"

namespace morphlm {

// The same sentences every time, drawn from the model without its terms or memory.
std::vector<std::string> sample_of(const WordTables& tables);

// Below this a model spoils as many words as it mends.
constexpr double kLeastUsefulWeight = 0.08;

// A decoder that has one piece for most words of a language has seen far more of it than the model has, so the model gets
// less weight. Whisper has one for 91% of English words in running text, 45% of Russian ones and 25% of Czech ones.
double default_weight(const WordTables& tables);

}  // namespace morphlm
