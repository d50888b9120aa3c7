#include "core/neural/predictor.h"

#include <algorithm>
#include <utility>

#include "core/kernels/prefetch.h"

namespace morphlm {
namespace {

constexpr size_t kFewestRecent = 64, kMostRecent = 1024, kPlaces = 8192, kMostAtOnce = 27;

}  // namespace

Predictor::Predictor(const Model& model)
    : model_(model),
      kernels_(kernels()),
      positions_(model.shape.order - 1),
      width_(model.shape.width),
      span_(model.network->span),
      keys_(kMostRecent),
      ring_(kFewestRecent),
      place_of_(kPlaces),
      projections_(new float[kMostRecent * positions_ * span_]),
      q_values_(kMostAtOnce * width_) {}

// z = Σ_j q̃(w_j) W_j, and then the network.
Quantised Predictor::predict(const Word* history, int16_t* storage) {
  alignas(64) float z[kMaxWidth + kMaxHidden];
  std::fill_n(z, span_, 0.0f);
  uint32_t rows[kMaxOrder];
  float ones[kMaxOrder];
  size_t stored = 0;
  for (size_t j = 0; j < positions_; ++j) {
    const Word* const word = history + j;
    if (is_stored(*word)) {
      ones[stored] = 1;
      rows[stored++] = model_.projected_row[word->id] * positions_ + j;
    } else if (word->id != Word::kNone) {
      if (!recent(*word)) project(&word, 1);
      kernels_.add(recent(*word) + j * span_, span_, z);
    }
  }
  kernels_.add_rows(model_.projected, rows, ones, stored, z);
  model_.network->predict(positions_ > 1 ? history[positions_ - 2].id : Word::kNone, history[positions_ - 1].id, z);
  return {storage, kernels_.quantise(z, width_, storage)};
}

void Predictor::expect(const Word* words, size_t count) {
  for (const bool unseen : {false, true}) {  // apart, as the kernels are quicker on known words' vectors alone
    const Word* rare[kMostAtOnce];
    size_t waiting = 0;
    for (const Word* word = words; word != words + count; ++word) {
      if (word->id == Word::kNone || (word->id == Word::kUnseen) != unseen || is_stored(*word) || recent(*word)) continue;
      if (!unseen) prefetch_rows(model_.context_vectors, word->id, 1);
      rare[waiting++] = word;
      if (waiting == kMostAtOnce) project(rare, std::exchange(waiting, 0));
    }
    if (waiting) project(rare, waiting);
  }
}

const float* Predictor::recent(const Word& word) const {
  const size_t place = place_of_[word.key % kPlaces].row;
  return keys_[place] == (word.key | 1) ? &projections_[place * positions_ * span_] : nullptr;
}

void Predictor::project(const Word* const* words, size_t count) {
  if (next_ + count > ring_ && (2 * std::exchange(returned_, 0) < ring_ || (ring_ *= 2) > kMostRecent)) {
    ring_ = std::min(ring_, kMostRecent);
    next_ = 0;
  }
  Quantised rounded[kMostAtOnce];
  for (size_t i = 0; i < count; ++i) {
    rounded[i] = compose(*words[i], &q_values_[i * width_]);
    keys_[next_ + i] = words[i]->key | 1;
    Place& place = place_of_[words[i]->key % kPlaces];
    returned_ += place.tag == static_cast<uint16_t>(words[i]->key >> 48);
    place = {static_cast<uint16_t>(next_ + i), static_cast<uint16_t>(words[i]->key >> 48)};
  }
  kernels_.affine(model_.projection.map, rounded, count, &projections_[next_ * positions_ * span_]);
  next_ += count;
}

// An unseen word's q̃ is the sum of its known factors, or that of <unk> if it has none that count in a context.
Quantised Predictor::compose(const Word& word, int16_t* storage) {
  if (word.id == Word::kUnseen) {
    alignas(64) float q[kMaxWidth];
    std::fill_n(q, width_, 0.0f);
    const float weight = model_.factors.find(word.spelling, factor_rows_);
    for (const uint32_t row : factor_rows_) prefetch_rows(model_.context_factors, row, 1);
    factor_weights_.assign(factor_rows_.size(), weight);
    kernels_.add_rows(model_.context_factors, factor_rows_.data(), factor_weights_.data(), factor_rows_.size(), q);
    if (std::any_of(q, q + width_, [](float x) { return x != 0; })) return {storage, kernels_.quantise(q, width_, storage)};
  }
  const uint32_t row = word.id == Word::kUnseen ? model_.unknown.id : word.id;
  const int8_t* const bytes = model_.context_vectors.values + row * width_;
  std::transform(bytes, bytes + width_, storage, [](int8_t x) { return x * 128; });
  return {storage, model_.context_vectors.scales[row] / 128};
}

}  // namespace morphlm
