// The Scorer of a TreeNetwork. A normaliser costs less to work out than to look up, so its cache holds whole scores.
#pragma once

#include "core/neural/scorer.h"
#include "core/neural/tree/network.h"
#include "core/neural/tree/predictor.h"

namespace morphlm {

class TreeScorer final : public Scorer {
 public:
  TreeScorer(std::shared_ptr<const Model> model, const TreeNetwork& network, std::shared_ptr<FloatCache> cache);

  float score(const Word* history, const Word& word) override;
  float score_anew(const Word* history, const Word& word) override;
  void score(const Word* words, const uint32_t* targets, size_t count, float* out) override;
  Prediction predict(const Word* history, int16_t* storage) override;
  float score(const Word* history, Prediction& prediction, const Word& word) override;

 private:
  static constexpr size_t kBlock = Predictor::kMostHistories, kRecent = 256;

  // The p of a history that has come lately. A decoder tries many words after each.
  struct Recent {
    uint64_t key;
    Bytes p;
  };

  // Word{} and a literal `<unk>` have other scores than any spelling.
  static uint64_t key_with(uint64_t history, const Word& word) { return mix(history, word.key + word.id); }

  void score_block(const Word* words, const uint32_t* targets, size_t count, float* out);
  void prefetch(const Word* history, WordId w) const;
  float work_out(const Word* history, uint64_t history_key, const Word& word);
  Bytes predict_one(const Word* history);
  void list_choices(WordId w, Bytes p, double* reciprocal_chance);
  void work_out_choices();
  double reciprocal_chance(WordId w, Bytes p);
  float log10_of(const Word& word, Bytes p, double reciprocal_chance, const Blend& blend);

  const TreeNetwork& network_;
  const SoftmaxTree& tree_ = network_.tree;
  const ByteKernels& kernels_ = byte_kernels();
  const std::shared_ptr<FloatCache> cache_;
  Predictor predictor_{*model_, network_.context};
  std::vector<float> ending_logits_;

  // Those that are waiting, in softmaxes of one panel and of two.
  struct Choices {
    size_t count = 0;
    Choice list[kBlock * Path::kLongest + kChoicesAhead] = {};
  } choices_[2];

  std::vector<Recent> recent_ = std::vector<Recent>(kRecent);  // by key
  std::vector<uint8_t> recent_values_ = std::vector<uint8_t>(kRecent * width_);
};

}  // namespace morphlm
