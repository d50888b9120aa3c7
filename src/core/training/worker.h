// One thread of training, with its own scratch memory. morphlm/training/network/network.py states the objective.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/training/context_network.h"
#include "core/training/losses/loss.h"
#include "core/training/projections.h"

namespace morphlm {

class Worker {
 public:
  explicit Worker(const TrainableNetwork& network) : net_(network) {}

  // Reads the weights afresh. All workers do so together.
  void begin() { loss_->begin(); }

  // Learns to predict the tokens at these places of the text, a batch at a time.
  void learn(const uint32_t* places, size_t count, uint64_t seed);

  // Applies the updates that are still waiting.
  void finish() { loss_->finish(); }

 private:
  void read_batch(const uint32_t* places, size_t count);
  void read_history(size_t i, size_t place);
  void forward();
  void backward();
  void drop(Buffer& rows);
  void record_losses(const uint32_t* places);
  bool happens(float chance) { return uniform(random_) < chance; }

  const TrainableNetwork& net_;
  const int32_t* const tokens_ = net_.ints.at("tokens");
  const int32_t* const pair_at_ = net_.ints.at("pair_at");
  const float* const word_dropout_ = net_.floats.at("word_dropout");
  uint8_t* const token_losses_ = net_.bytes.at("token_losses");
  const float pair_dropout_ = net_.recipe.at("pair_dropout"), p_dropout_ = net_.recipe.at("prediction_dropout");
  Random random_;
  TrainableProjections projections_{net_};
  std::unique_ptr<TrainableContextNetwork> context_network_ = make_context_network(net_);
  std::unique_ptr<Loss> loss_ = make_loss(net_);
  Batch batch_;
  std::vector<int32_t> histories_;
  Buffer z_ = Buffer(net_.batch * net_.weights.at("transforms").columns);  // these have a row a token
  Buffer p_ = Buffer(net_.batch * net_.dim), dp_ = Buffer(p_.size()), losses_ = Buffer(net_.batch);
};

}  // namespace morphlm
