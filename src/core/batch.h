// Scoring of text: splits it, looks the words up, pads the histories and hands blocks to a Scorer.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/scorer.h"

namespace morphlm {

// One entry per predicted token.
struct TokenScores {
  std::vector<float> log10;
  std::vector<uint8_t> oov;
  std::vector<int64_t> ends;  // sentence or n-gram i has the entries from ends[i - 1] up to ends[i]
};

// Words are split on ASCII white space.
TokenScores score_sentences(Scorer& scorer, const std::vector<std::string_view>& sentences, bool bos, bool eos);

// Scores the last word of each n-gram. N-gram i is the words from ends[i - 1] up to ends[i], and is not empty.
TokenScores score_ngrams(Scorer& scorer, const std::vector<std::string_view>& words, const std::vector<size_t>& ends);

// The score of every word of the vocabulary, by id, after `context`.
std::vector<float> score_vocabulary(Scorer& scorer, const std::vector<std::string_view>& context);

}  // namespace morphlm
