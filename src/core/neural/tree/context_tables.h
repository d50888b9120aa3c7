// The weights that lead from a history to p, as the byte kernels take them. Immutable.
//
//     z = [0 a] + Σ_j q̃(w_j) W_j        p = z[..width] + relu(z[width..]) U + E(w₋₂, w₋₁)
//
// A wide word's q̃ W_j are worked out when the model is loaded. Any other word has only kNarrowWidth numbers of q̃, which
// meet as many rows of W_j in each query.
#pragma once

#include <optional>
#include <vector>

#include "core/kernels/bytes/panel_table.h"
#include "core/neural/network.h"

namespace morphlm {

// Rounds Σ weight · row, over some rows of a matrix, into `values`. The scale is 0 if the sum is.
float round_sum_of_rows(const Matrix& matrix, const uint32_t* rows, size_t count, float weight, uint8_t* values);

class ContextTables {
 public:
  static constexpr uint32_t kNarrow = UINT32_MAX;

  ContextTables(const ModelFile& file, const Shape& shape);  // throws FileError

  // The word's place among the wide ones, or kNarrow. Any id will do.
  const uint32_t& wide_number(WordId w) const { return wide_numbers_[std::min<size_t>(w, wide_numbers_.size() - 1)]; }

  // q̃ W_j of a wide word, and 0 for kNarrow. j = 0 is the oldest position.
  ScaledRow projected(uint32_t number, size_t j) const {
    const size_t row = size_t{number + 1} * positions + j;
    return {reinterpret_cast<const int8_t*>(projected_.get()) + row * span, multipliers_[row]};
  }
  PanelRange narrow_transform(size_t j) const { return narrow_transforms_.range(j * span / kPanel, span / kPanel); }

  // A row of E, and 0 for StringIndex::kAbsent.
  ScaledRow pair(uint32_t row) const {
    if (row == StringIndex::kAbsent) return projected(kNarrow, 0);
    return {e_.values + row * width, pair_multipliers_[row]};
  }

  const size_t positions, width, units, span;
  const Matrix narrow_vectors, narrow_factors;
  std::vector<int16_t> start;  // [0 a]
  std::optional<PanelTable> hidden_outputs;
  std::optional<StringIndex> pairs;

 private:
  void read_hidden_layer(const ModelFile& file, size_t pair_count);
  void project_wide_words(const ModelFile& file, const Shape& shape);

  const Matrix transforms_;  // row j * span + k is column k of W_j
  const PanelTable narrow_transforms_;
  std::vector<uint32_t> wide_numbers_;  // by id, and one more for all words outside the vocabulary
  const Pages projected_;               // these two start with a word of zeros
  std::vector<int16_t> multipliers_;
  Matrix e_{};
  std::vector<int16_t> pair_multipliers_;
};

}  // namespace morphlm
