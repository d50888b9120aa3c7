// Word vectors as sums of factor vectors: forwards, and backwards with the AdaGrad step fused in.
#pragma once

#include <cstdint>
#include <vector>

#include "core/training/buffer.h"
#include "core/training/network.h"
#include "core/training/row_table.h"

namespace morphlm {

// Numbers the distinct values among those added, in order of first appearance.
class Distinct {
 public:
  explicit Distinct(size_t range) : numbers_(range, -1) {}

  int32_t add(int32_t value) {
    if (numbers_[value] < 0) {
      numbers_[value] = values_.size();
      values_.push_back(value);
    }
    return numbers_[value];
  }

  void clear() {
    for (const int32_t value : values_) numbers_[value] = -1;
    values_.clear();
  }

  const std::vector<int32_t>& values() const { return values_; }

 private:
  std::vector<int32_t> numbers_, values_;
};

// Row i of `vectors` becomes the vector of words[i].
void compose(const Composition& composition, const RowTable& factors, const int32_t* words, size_t count, float* vectors);

class FactorSums {
 public:
  // The words' vectors have the first `width` numbers of the factors'.
  FactorSums(const TrainableNetwork& network, const Composition& composition, size_t width)
      : network_(network), composition_(composition), factors_(network.weights.at("factors"), width) {}

  void compose(const std::vector<int32_t>& words, float* vectors) const {
    morphlm::compose(composition_, factors_, words.data(), words.size(), vectors);
  }

  // Row i of `gradients` is that of the vector of words[i]. Each factor of these words takes one step.
  void update(const std::vector<int32_t>& words, const float* gradients);

 private:
  void transpose(const std::vector<int32_t>& words);

  const TrainableNetwork& network_;
  const Composition composition_;
  const RowTable factors_;
  const RowKernels& kernels_ = row_kernels();

  // The composition of the words in hand, by factor. The words of touched factor f end at ends_[f] in `users_`.
  Distinct touched_{factors_.parameter().rows};
  std::vector<int32_t> numbers_, ends_, users_;
  Buffer weights_, mean_squares_, gradient_ = Buffer(network_.dim);
};

}  // namespace morphlm
