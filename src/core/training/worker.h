// One thread of training, with its own scratch memory.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/training/factor_sums.h"
#include "core/training/network.h"
#include "core/training/outputs.h"

namespace morphlm {

class Worker {
 public:
  explicit Worker(const Network& network);

  // Learns to predict the tokens at these places of the text, a batch at a time.
  void learn(const uint32_t* places, size_t count, uint64_t seed);

  // Applies the updates that are still waiting.
  void finish() { output_->finish(); }

 private:
  void step(const uint32_t* places, size_t count);
  void read_histories(const uint32_t* places, size_t count);

  const Network& net_;
  const RowKernels& kernels_;
  Random random_;
  FactorSums context_;
  std::unique_ptr<Output> output_;
  Distinct history_words_;
  std::vector<int32_t> targets_, slots_;  // a slot is a position of a history, and holds a number of history_words_
  Buffer q_, x_, p_, p_gradients_, transform_gradients_;
};

}  // namespace morphlm
