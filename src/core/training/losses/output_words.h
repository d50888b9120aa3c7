// The output vectors r̃ and the biases b of words: how a loss reads them, and how they take a step.
#pragma once

#include <vector>

#include "core/training/factor_sums.h"

namespace morphlm {

class OutputWeights {
 public:
  explicit OutputWeights(const TrainableNetwork& network) : net_(network) {}

  const float* biases() const { return b_.values; }
  void compose(const std::vector<int32_t>& words, float* vectors) const { sums_.compose(words, vectors); }

  // The gradients have a row and a number for each of the `words`, which are distinct.
  void step(const std::vector<int32_t>& words, const float* vector_gradients, const float* bias_gradients);

 private:
  const TrainableNetwork& net_;
  const Parameter b_ = net_.weights.at("output_biases");
  FactorSums sums_{net_, net_.output, net_.dim};
};

// Words that one batch needs. Add them, compose them, add to their gradients, and take the step.
class BatchWords {
 public:
  BatchWords(const TrainableNetwork& network, OutputWeights& weights) : dim_(network.dim), weights_(weights), words_(network.words) {}

  void clear() { words_.clear(); }
  int32_t add(int32_t word) { return words_.add(word); }  // returns its row
  void compose();
  void step() { weights_.step(words_.values(), vector_gradients_.data(), bias_gradients_.data()); }

  int32_t word(size_t row) const { return words_.values()[row]; }
  const float* vector(size_t row) const { return &vectors_[row * dim_]; }
  float* vector_gradient(size_t row) { return &vector_gradients_[row * dim_]; }
  float& bias_gradient(size_t row) { return bias_gradients_[row]; }

 private:
  const size_t dim_;
  OutputWeights& weights_;
  Distinct words_;
  Buffer vectors_, vector_gradients_, bias_gradients_;
};

}  // namespace morphlm
