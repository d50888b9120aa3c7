#include "core/neural/tree/predictor.h"

#include "core/kernels/prefetch.h"

namespace morphlm {

Predictor::Predictor(const Model& model, const ContextTables& tables) : model_(model), tables_(tables) {}

void Predictor::prefetch(const Word* history) const {
  __builtin_prefetch(&tables_.wide_number(history[positions_ - 1].id));
  if (units_) tables_.pairs->prefetch(pair_key(history));
}

// A list grows by writing past its end and then counting that or not, with no branch.
void Predictor::start(const Word* const* histories, size_t count) {
  count_ = count;
  std::fill_n(narrow_counts_, positions_, 0);
  for (size_t i = 0; i < count; ++i) {
    const Word* const history = histories[i];
    for (size_t j = 0; j < positions_; ++j) {
      const uint32_t number = tables_.wide_number(history[j].id);
      const ScaledRow row = rows_[i * positions_ + j] = tables_.projected(number, j);
      prefetch_bytes(row.values, span_);
      narrow_uses_[j][narrow_counts_[j]] = {history + j, z_of(i)};
      narrow_counts_[j] += (number == ContextTables::kNarrow) & (history[j].id != Word::kNone);
    }
    if (!units_) continue;
    pair_rows_[i] = tables_.pair(tables_.pairs->find(pair_key(history)));
    prefetch_bytes(pair_rows_[i].values, width_);
  }
  const size_t last = positions_ - 1;
  for (size_t n = 0; n < narrow_counts_[last]; ++n) prefetch_rows(tables_.narrow_vectors, model_.target(*narrow_uses_[last][n].word), 1);
}

void Predictor::sum() {
  for (size_t i = 0; i < count_; ++i) kernels_.sum_rows(tables_.start.data(), &rows_[i * positions_], positions_, span_, z_of(i));
  for (size_t j = positions_; j--;) {
    const PanelRange transform = tables_.narrow_transform(j);
    for (size_t n = 0; n < narrow_counts_[j]; ++n) {
      const NarrowVector& q = narrow_vector(*narrow_uses_[j][n].word);
      kernels_.add_products(transform, {q.values, q.scale}, narrow_uses_[j][n].z);
    }
  }
  for (size_t i = 0; units_ && i < count_; ++i) {
    hidden_scales_[i] = kernels_.round_positive(z_of(i) + width_, units_, bytes_of(i) + width_);
    kernels_.sum_rows(z_of(i), &pair_rows_[i], 1, width_, z_of(i));
  }
}

Bytes Predictor::finish(size_t i) {
  if (units_) kernels_.add_sparse_products(tables_.hidden_outputs->all(), {bytes_of(i) + width_, hidden_scales_[i]}, z_of(i));
  return {bytes_of(i), kernels_.round_signed(z_of(i), width_, bytes_of(i))};
}

// A known word's sum is in the file. An unseen word with no factor that counts in a context is taken for <unk>.
const Predictor::NarrowVector& Predictor::narrow_vector(const Word& word) {
  NarrowVector& q = remembered_[word.key % kRemembered];
  if (q.key == (word.key | 1)) return q;
  q.key = word.key | 1;
  if (word.id == Word::kUnseen) {
    const float weight = model_.factors.find(word.spelling, factors_);
    for (const uint32_t f : factors_) prefetch_rows(tables_.narrow_factors, f, 1);
    q.scale = round_sum_of_rows(tables_.narrow_factors, factors_.data(), factors_.size(), weight, q.values);
    if (q.scale) return q;
  }
  const WordId w = word.id == Word::kUnseen ? model_.unknown.id : word.id;
  q.scale = round_sum_of_rows(tables_.narrow_vectors, &w, 1, 1, q.values);
  return q;
}

}  // namespace morphlm
