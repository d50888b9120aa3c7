// The tables of a CLBL model, as views into its file. Immutable, so threads share one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/neural/context_network.h"
#include "core/neural/counts.h"
#include "core/neural/factors.h"
#include "core/file/hash.h"
#include "core/kernels/kernels.h"
#include "core/file/model_file.h"
#include "core/kernels/panels.h"
#include "core/file/string_index.h"
#include "core/neural/unseen/unseen.h"
#include "core/neural/word.h"

namespace morphlm {

using ClassId = uint32_t;

constexpr uint32_t kMaxOrder = 16;

// The section "shape".
struct Shape {
  uint32_t order, width;
  uint32_t words;  // those that can be predicted, sorted by class; `<s>` follows them
  uint32_t classes, projected_words, factors;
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
    return (unseen ? word.id == unknown.id : is_oov(word) && word.id != Word::kNone) ? shape.unseen_log10 : 0;
  }

  Affine word_logits(ClassId c) const {
    return {&output_vectors, output_biases, class_starts[c], class_starts[c + 1] - class_starts[c]};
  }

  // log10 P(word) with no history, from the training counts.
  float unigram(const Word& word) const;

  const ModelFile file;
  const Shape shape;
  const StringIndex index;
  const Word begin, end, unknown;  // <s>, </s>, <unk>
  const Factors factors;
  const std::unique_ptr<const ContextNetwork> network;
  const Counts counts;
  const std::unique_ptr<const Unseen> unseen;  // null if the vocabulary is closed

  const uint32_t* const class_starts;  // class c holds the words from class_starts[c] up to class_starts[c + 1]
  const ClassId* const class_of;
  const float* const unigrams;
  const Matrix class_vectors;  // s_c
  const float* const class_biases;
  const Matrix output_vectors;  // r̃(w)
  const float* const output_biases;
  const Matrix context_vectors;  // q̃(w)
  const Matrix context_factors;  // q_f
  const Matrix transforms;       // row j * network->span + k is column k of W_j; j = 0 is the oldest word

  // q̃(w) W_j of the frequent words: row projected_row[w] * (order - 1) + j.
  const uint32_t* const projected_row;
  const Matrix projected;

  const Panels class_logits, projection;

 private:
  Matrix matrix(const std::string& name, size_t rows) const;
  void check_references() const;
};

}  // namespace morphlm
