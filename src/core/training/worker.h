// One thread of training, with its own scratch memory. morphlm/training/network/network.py states the objective.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/training/contexts.h"
#include "core/training/network.h"
#include "core/training/outputs.h"
#include "core/training/projections.h"

namespace morphlm {

class Worker {
 public:
  explicit Worker(const Network& network);

  // Learns to predict the tokens at these places of the text, a batch at a time.
  void learn(const uint32_t* places, size_t count, uint64_t seed);

  // Applies the updates that are still waiting.
  void finish() { output_->finish(); }

  void compose_outputs(size_t first_class, size_t last_class) { output_->compose(first_class, last_class); }

 private:
  void read_batch(const uint32_t* places, size_t count);
  void hidden();
  void loss();
  void gradient();
  void drop(Buffer& rows);
  bool happens(float chance) { return uniform(random_) < chance; }

  const Network& net_;
  const RowKernels& kernels_;
  Random random_;
  Projections projections_;
  std::unique_ptr<Context> context_;
  std::unique_ptr<Output> output_;
  Batch batch_;
  std::vector<int32_t> histories_;
  Buffer z_, p_, p_gradients_, surprises_;  // a row a token
};

}  // namespace morphlm
