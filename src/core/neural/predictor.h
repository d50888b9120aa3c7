// From a history to its predicted vector p. Not thread-safe.
#pragma once

#include <memory>
#include <vector>

#include "core/neural/model.h"

namespace morphlm {

class Predictor {
 public:
  // The model must outlive this.
  explicit Predictor(const Model& model);

  // `history` is order - 1 words, oldest first. The result points into `storage`, which has room for one row.
  Quantised predict(const Word* history, int16_t* storage);

  // Says that these words are about to be in histories. The rare ones then share passes over W.
  void expect(const Word* words, size_t count);

 private:
  bool is_stored(const Word& word) const {
    return word.id < Word::kUnseen && model_.projected_row[word.id] != Model::kNotProjected;
  }
  const float* recent(const Word& word) const;
  void project(const Word* const* words, size_t count);
  Quantised compose(const Word& word, int16_t* storage);

  const Model& model_;
  const Kernels& kernels_;
  const size_t positions_, width_, span_;

  // A ring of q̃(w) W_j, for all j, of recent words that the file holds no such rows for. For running text it stays small
  // enough for the processor's cache. It grows when most words come back after they have left it, as in a decoder.
  struct Place {
    uint16_t row, tag;
  };
  std::vector<uint64_t> keys_;
  size_t ring_, returned_ = 0;
  std::vector<Place> place_of_;  // by key
  std::unique_ptr<float[]> projections_;
  size_t next_ = 0;

  std::vector<float> factor_weights_;
  std::vector<uint32_t> factor_rows_;
  std::vector<int16_t> q_values_;
};

}  // namespace morphlm
