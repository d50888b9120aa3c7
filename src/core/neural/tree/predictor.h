// From histories to their p, by the equations of context_tables.h. Not thread-safe.
//
// It takes a few histories through each step together, so that the step's weights stay in the first-level cache and
// the waits for memory overlap.
#pragma once

#include <vector>

#include "core/neural/model.h"
#include "core/neural/tree/context_tables.h"

namespace morphlm {

class Predictor {
 public:
  static constexpr size_t kMostHistories = 32;

  // Both must outlive this.
  Predictor(const Model& model, const ContextTables& tables);

  // The steps, in their order. `prefetch` may be left out. `finish` is for each history in turn, and gives its p,
  // which lasts until the next `start`.
  void prefetch(const Word* history) const;
  void start(const Word* const* histories, size_t count);
  void sum();
  Bytes finish(size_t i);

 private:
  static constexpr size_t kRemembered = 256;

  // q̃ of a word that is not wide.
  struct NarrowVector {
    uint64_t key;  // odd, so that an empty entry matches no word
    float scale;
    uint8_t values[kNarrowWidth];
  };

  struct NarrowUse {
    const Word* word;
    int16_t* z;
  };

  const NarrowVector& narrow_vector(const Word& word);
  uint64_t pair_key(const Word* history) const {
    return pair_hash(positions_ > 1 ? history[positions_ - 2].id : Word::kNone, history[positions_ - 1].id);
  }

  const Model& model_;
  const ContextTables& tables_;
  const ByteKernels& kernels_ = byte_kernels();
  const size_t positions_ = tables_.positions, width_ = tables_.width, span_ = tables_.span, units_ = tables_.units;

  size_t count_ = 0;
  const Pages sums_ = zeroed_pages(kMostHistories * span_ * sizeof(int16_t)), bytes_ = zeroed_pages(kMostHistories * span_);
  std::vector<ScaledRow> rows_ = std::vector<ScaledRow>(kMostHistories * positions_);
  ScaledRow pair_rows_[kMostHistories];
  float hidden_scales_[kMostHistories];
  NarrowUse narrow_uses_[kMaxOrder][kMostHistories];  // by position
  size_t narrow_counts_[kMaxOrder];

  std::vector<NarrowVector> remembered_ = std::vector<NarrowVector>(kRemembered);  // by key
  std::vector<uint32_t> factors_;

  int16_t* z_of(size_t i) const { return reinterpret_cast<int16_t*>(sums_.get()) + i * span_; }
  uint8_t* bytes_of(size_t i) const { return reinterpret_cast<uint8_t*>(bytes_.get()) + i * span_; }  // p, and then relu
};

}  // namespace morphlm
