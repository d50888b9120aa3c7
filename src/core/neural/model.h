// The tables of a CLBL model, as views into its file. Immutable, so threads share one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/neural/counts.h"
#include "core/neural/factors.h"
#include "core/neural/network.h"
#include "core/neural/unseen/unseen.h"

namespace morphlm {

class Model {
 public:
  // Throws FileError.
  explicit Model(const std::string& path);

  // Any bytes are a word; `<s>`, `</s>` and `<unk>` are in every vocabulary.
  Word word(std::string_view spelling) const {
    const uint64_t key = hash_bytes(spelling);
    return {index.find(key), key, spelling};
  }

  // Whether predicting `word` means predicting a word outside the vocabulary. `<s>` is never predicted.
  bool is_oov(const Word& word) const { return word.id >= shape.words; }

  // The network predicts a word outside the vocabulary as <unk>.
  WordId target(const Word& word) const { return is_oov(word) ? unknown.id : word.id; }

  // As log10: the share of its target's probability that a word gets, unless it is spelt. Where the model is open, a
  // literal <unk> takes the place that unseen words have in a closed one.
  float share_of_target(const Word& word) const {
    const bool gets_a_share = unseen ? word.id == unknown.id : is_oov(word) && word.id != Word::kNone;
    return gets_a_share ? shape.unseen_log10 : 0;
  }

  // Whether the word's score is that of its spelling.
  bool is_spelt(const Word& word) const { return unseen && is_oov(word) && word.id != Word::kNone; }

  // The share that the counts leave to the network, after a history of order - 1 words.
  double rest(const Word* history) const { return counts.blend(history, shape.order - 1, unknown.id).rest; }

  // log10 P(word) with no history, from the training counts.
  float unigram(const Word& word) const;

  const ModelFile file;
  const Shape shape;
  const StringIndex index;
  const Word begin, end, unknown;  // <s>, </s>, <unk>
  const Factors factors;
  const Counts counts;
  const std::unique_ptr<const Unseen> unseen;  // null if the vocabulary is closed
  const std::unique_ptr<const Network> network;
  const OutputLayer& output;
  const float* const unigrams;
};

}  // namespace morphlm
