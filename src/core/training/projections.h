// z = x W = Σ_j q̃(w_j) W_j for a batch of histories, forwards and backwards. As in scoring, a word is multiplied once
// for each position that it has, however many histories share it: for letters, that is a fiftieth of the work.
#pragma once

#include <cstdint>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/training/factor_sums.h"

namespace morphlm {

class TrainableProjections {
 public:
  explicit TrainableProjections(const TrainableNetwork& network) : net_(network) {}

  // `histories` has a row of network.positions words for each row of `z`.
  void predict(const std::vector<int32_t>& histories, uint64_t dropout_seed, float* z);

  // For the histories last predicted: W and the words' factors take a step.
  void learn(const float* z_gradients);

 private:
  // The batch's words of one width: the wide ones, or the narrow ones.
  struct Words {
    Words(const TrainableNetwork& network, size_t width)
        : width(width), sums(network, network.context, width), numbers(2 * (network.words + 1)) {}

    const size_t width;
    FactorSums sums;
    Distinct numbers;
    Buffer q;  // a row a word
  };

  // A use is a word at a position. The uses of one position and width are numbered together, and make one product.
  struct Product {
    Words* words;
    size_t position, width, first, count;
  };

  void find_uses(const std::vector<int32_t>& histories);
  void sum_by_use(const Product& product, const float* z_gradients, float* dy) const;
  const float* w_of(const Product& product) const { return w_.values + product.position * dim_ * span_; }
  float* q_of(const Product& product, size_t use) const { return &product.words->q[word_of_use_[use] * product.words->width]; }

  const TrainableNetwork& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter w_ = net_.weights.at("transforms");
  const size_t positions_ = net_.positions, dim_ = net_.dim, span_ = w_.columns;
  const int32_t* const widths_ = net_.ints.at("widths");
  const uint8_t* const is_wide_ = net_.bytes.at("is_wide");
  const float dropout_ = net_.recipe.at("context_dropout");
  uint64_t dropout_seed_ = 0;

  Words wide_{net_, dim_}, narrow_{net_, std::min(dim_, kNarrowWidth)};
  Distinct at_position_{net_.batch * positions_};
  std::vector<Product> products_;
  std::vector<int32_t> word_of_use_, uses_;  // a number of its Words; and the use of each place of the histories
  Buffer x_, y_;                             // x, which is q after dropout, and y = x W_j, have a row a use
  Buffer w_gradient_ = Buffer(w_.rows * span_), ones_ = Buffer(positions_, 1);
};

}  // namespace morphlm
