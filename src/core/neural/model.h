// The tables of a CLBL model, as views into its file. Immutable, so threads share one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/kernels/panels.h"
#include "core/neural/context_network.h"
#include "core/neural/counts.h"
#include "core/neural/factors.h"
#include "core/neural/output_layer.h"
#include "core/neural/unseen/unseen.h"

namespace morphlm {

constexpr uint32_t kMaxOrder = 16;

// The section "shape".
struct Shape {
  uint32_t order, width;
  uint32_t words;    // those that can be predicted, in the order of the output layer; `<s>` follows them
  uint32_t parents;  // the nodes of the output layer that have words as children
  uint32_t projected_words, factors;
  uint32_t self_normalised;
  float unseen_log10;  // log10 of the share of P(<unk>) that a word seen once gets

  static Shape read(const ModelFile& file);  // throws FileError
};

class Model {
 public:
  static constexpr uint32_t kNotProjected = UINT32_MAX;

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

  // Whether `projected` has rows for the word.
  bool is_projected(const Word& word) const { return word.id < Word::kUnseen && projected_row[word.id] != kNotProjected; }

  // The share that the counts leave to the network, after a history of order - 1 words.
  double rest(const Word* history) const { return counts.blend(history, shape.order - 1, unknown.id).rest; }

  // log10 P(word) with no history, from the training counts.
  float unigram(const Word& word) const;

  const ModelFile file;
  const Shape shape;
  const StringIndex index;
  const Word begin, end, unknown;  // <s>, </s>, <unk>
  const Factors factors;
  const std::unique_ptr<const ContextNetwork> network;
  const std::unique_ptr<const OutputLayer> output;
  const Counts counts;
  const std::unique_ptr<const Unseen> unseen;  // null if the vocabulary is closed

  const float* const unigrams;
  const Matrix context_vectors;  // q̃(w)
  const Matrix context_factors;  // q_f

  // q̃(w) W_j of the frequent words: row projected_row[w] * (order - 1) + j.
  const uint32_t* const projected_row;
  const Matrix projected;
  const Panels projection;  // for the other words: row j * network->span + k is column k of W_j; j = 0 is the oldest word
};

}  // namespace morphlm
