// The Scorer of a ClassNetwork. It runs forward_pass.h with its caches, and in the order that is quickest.
#pragma once

#include <memory>
#include <vector>

#include "core/neural/buckets.h"
#include "core/neural/classes/forward_pass.h"
#include "core/neural/classes/normalisers.h"

namespace morphlm {

class ClassScorer final : public Scorer {
 public:
  ClassScorer(std::shared_ptr<const Model> model, const ClassNetwork& network, std::shared_ptr<FloatCache> cache, bool normalise);

  float score(const Word* history, const Word& word) override;

  // Visits each softmax once a block, while its rows are in the processor's cache.
  void score(const Word* words, const uint32_t* targets, size_t count, float* out) override;

  Prediction predict(const Word* history, int16_t* storage) override {
    return {morphlm::predict(*model_, network_, projections_, history, storage), key_of(history)};
  }
  float score(const Word* history, Prediction& prediction, const Word& word) override;

 private:
  static constexpr size_t kBlock = 12'000;  // words of a batch that are sorted by softmax at a time
  static constexpr size_t kRecent = 256;

  // A query of a block whose normalisers are still to come.
  struct Pending {
    Prediction prediction;
    Terms terms;
    uint32_t place;
  };

  void score_block(const Word* words, const uint32_t* targets, size_t count, float* out);
  void start_query(const Word* history, const Word& word, uint32_t place);
  void normalise_below_root();

  const ClassNetwork& network_;
  ProjectionCache projections_;
  Normalisers normalisers_;

  std::vector<Prediction> recent_;  // by key, as a decoder tries many words after one history
  std::vector<int16_t> recent_values_;

  std::vector<Pending> pending_;
  std::vector<int16_t> pending_values_;
  std::vector<Buckets::Item> visits_;  // a softmax, and a pending query that needs its log Z
  Buckets visitors_;
};

}  // namespace morphlm
