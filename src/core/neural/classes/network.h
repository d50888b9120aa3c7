// The Network of a model with two wide softmaxes. Every word has all of q̃, z is in floats, and p has 16 bits.
#pragma once

#include "core/neural/classes/class_softmax.h"
#include "core/neural/classes/context_network.h"

namespace morphlm {

class ClassNetwork final : public Network {
 public:
  static constexpr uint32_t kNotProjected = UINT32_MAX;

  ClassNetwork(const ModelFile& file, const Shape& shape);  // throws FileError

  const OutputLayer& output() const override { return classes; }
  std::unique_ptr<Scorer> new_scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache,
                                     bool normalise) const override;

  // Whether `projected` has rows for the word.
  bool is_projected(const Word& word) const { return word.id < Word::kUnseen && projected_row[word.id] != kNotProjected; }

  const std::unique_ptr<const ContextNetwork> context;
  const ClassSoftmax classes;
  const Matrix context_vectors;  // q̃(w)
  const Matrix context_factors;  // q_f

  // q̃(w) W_j of the frequent words: row projected_row[w] * (order - 1) + j.
  const uint32_t* const projected_row;
  const Matrix projected;
  const Panels projection;  // for the other words: row j * context->span + k is column k of W_j; j = 0 is the oldest word
};

}  // namespace morphlm
