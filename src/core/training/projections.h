// z = x W = Σ_j q̃(w_j) W_j for a batch of histories, forwards and backwards. As in scoring, a word is multiplied once
// for each position that it has, however many histories share it: for letters, that is a fiftieth of the work.
#pragma once

#include <cstdint>
#include <vector>

#include "core/training/factor_sums.h"

namespace morphlm {

class TrainableProjections {
 public:
  explicit TrainableProjections(const Network& network) : net_(network) {}

  // `histories` has a row of network.positions words for each row of `z`.
  void predict(const std::vector<int32_t>& histories, uint64_t dropout_seed, float* z);

  // For the histories last predicted: W and the words' factors take a step.
  void learn(const float* z_gradients);

 private:
  void find_uses(const std::vector<int32_t>& histories);
  void sum_by_use(size_t position, const float* z_gradients, float* dy) const;

  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter w_ = net_.weights.at("transforms");
  const size_t positions_ = net_.positions, dim_ = net_.dim, span_ = w_.columns;
  const int32_t* const widths_ = net_.ints.at("widths");
  const float dropout_ = net_.recipe.at("context_dropout");
  FactorSums sums_{net_, net_.context};
  uint64_t dropout_seed_ = 0;

  // A use is a word at a position. Those of position j are numbered from starts_[j].
  Distinct words_{2 * (net_.words + 1)}, at_position_{net_.batch * positions_};
  std::vector<int32_t> word_of_use_, uses_;  // a number of words_; and the use of each place of the histories
  std::vector<size_t> starts_ = std::vector<size_t>(positions_ + 1);
  Buffer q_, x_, y_;  // q has a row a word; x, which is q after dropout, and y = x W_j, have a row a use
  Buffer w_gradient_ = Buffer(w_.rows * span_), ones_ = Buffer(positions_, 1);
};

}  // namespace morphlm
