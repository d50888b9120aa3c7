// z = x W = Σ_j q̃(w_j) W_j for a batch of histories, forwards and backwards. As in scoring, a word is multiplied once
// for each position that it has, however many histories share it: for letters, that is a fiftieth of the work.
#pragma once

#include <cstdint>
#include <vector>

#include "core/training/factor_sums.h"

namespace morphlm {

class Projections {
 public:
  explicit Projections(const Network& network);

  // `histories` has a row of network.positions words for each row of `z`. `masks` is the seed of dropout.
  void predict(const std::vector<int32_t>& histories, uint64_t masks, float* z);

  // For the histories last predicted: W and the words' factors take a step.
  void learn(const float* z_gradients);

 private:
  void find_uses(const std::vector<int32_t>& histories);

  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter w_;
  const size_t positions_, dim_, span_;
  FactorSums sums_;
  uint64_t masks_ = 0;

  // A use is a word at a position. Those of position j are numbered from starts_[j].
  Distinct words_, at_position_;
  std::vector<int32_t> word_of_use_, uses_;  // a number of words_; and the use of each place of the histories
  std::vector<size_t> starts_;
  Buffer q_, x_, y_, w_gradient_, ones_;  // q has a row a word; x, which is q after dropout, and y = x W_j, a row a use
};

}  // namespace morphlm
