// Scoring of text: splits it, looks the words up, pads the histories and hands blocks to a Scorer.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/neural/scorer.h"

namespace morphlm {

// One entry per predicted token.
struct TokenScores {
  std::vector<float> log10;
  std::vector<uint8_t> oov;
  std::vector<int64_t> ends;  // sentence or n-gram i has the entries from ends[i - 1] up to ends[i]
};

// Words are split on ASCII white space.
TokenScores score_sentences(Scorer& scorer, const std::vector<std::string_view>& sentences, bool bos, bool eos);

// The sum of each sentence's scores.
std::vector<double> score_totals(Scorer& scorer, const std::vector<std::string_view>& sentences, bool bos, bool eos);
double score_sentence(Scorer& scorer, std::string_view sentence, bool bos, bool eos);

// The last of `count` words, after the others. It allocates nothing.
float score_ngram(Scorer& scorer, const std::string_view* words, size_t count);

// Runs of words, laid end to end: run i is the words from ends[i - 1] up to ends[i].
struct Runs {
  std::vector<std::string_view> words;
  std::vector<size_t> ends;
};

// Scores the last word of each n-gram. None is empty.
TokenScores score_ngrams(Scorer& scorer, const Runs& ngrams);

// After each history, log10 of the probability of all words outside the vocabulary together.
TokenScores score_novelty(Scorer& scorer, const Runs& histories);

// The histories as a Scorer takes them, order - 1 words each.
std::vector<Word> padded_histories(const Model& model, const Runs& histories);

// For each history a row of `out`: p, and then ln of what the counts leave to the network. That of an empty one is 0.
void describe_histories(Scorer& scorer, const Runs& histories, float* out);

}  // namespace morphlm
