#include "core/scorer.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace morphlm {
namespace {

constexpr float kLog10OfE = 0.4342944819f;
constexpr size_t kProjectionSlots = 512;
constexpr size_t kBlock = 4096;    // words sorted by class at a time
constexpr size_t kLookAhead = 6;  // words between a prefetch and its use

void prefetch_bytes(const void* start, size_t size) {
  for (size_t at = 0; at < size; at += 64) __builtin_prefetch(static_cast<const char*>(start) + at);
}

}  // namespace

Scorer::Scorer(std::shared_ptr<const Model> model, std::shared_ptr<NormaliserCache> cache, bool normalise)
    : model_(std::move(model)),
      cache_(std::move(cache)),
      kernels_(kernels()),
      normalise_(normalise),
      positions_(model_->shape.order - 1),
      width_(model_->shape.width),
      projection_keys_(kProjectionSlots),
      projections_(new float[kProjectionSlots * positions_ * width_]),
      zeros_(positions_ * width_) {
  uint32_t longest = model_->shape.classes;
  for (ClassId c = 0; c < model_->shape.classes; ++c) {
    longest = std::max(longest, model_->class_starts[c + 1] - model_->class_starts[c]);
  }
  logits_.resize(longest);
}

float Scorer::score(const Word* history, const Word& word) {
  if (is_empty(history)) return model_->unigram(word);
  alignas(64) int16_t storage[kMaxWidth];
  const Context context = predict(history, storage);
  const WordId w = target(word);
  return finish(class_log_probability(context, model_->class_of[w]) + word_log_probability(context, w), word);
}

void Scorer::score(const Word* words, const uint32_t* targets, size_t count, float* out) {
  for (; count > kBlock; count -= kBlock, targets += kBlock, out += kBlock) score(words, targets, kBlock, out);
  const Model& model = *model_;
  contexts_.resize(count);
  context_values_.resize(std::max(context_values_.size(), count * width_));
  class_ends_.assign(model.shape.classes + 1, 0);
  by_class_.resize(count);

  for (size_t i = 0; i < count; ++i) {
    if (i + kLookAhead < count) prefetch(words[targets[i + kLookAhead]]);
    const ClassId c = model.class_of[target(words[targets[i]])];
    ++class_ends_[c + 1];
    const Word* history = words + targets[i] - positions_;
    contexts_[i] = predict(history, &context_values_[i * width_]);
    if (!is_empty(history)) out[i] = class_log_probability(contexts_[i], c);
  }
  std::partial_sum(class_ends_.begin(), class_ends_.end(), class_ends_.begin());
  for (size_t i = 0; i < count; ++i) by_class_[class_ends_[model.class_of[target(words[targets[i]])]]++] = i;

  for (size_t rank = 0; rank < count; ++rank) {
    if (rank + 2 < count) {
      const size_t next = by_class_[rank + 2];
      const WordId w = target(words[targets[next]]);
      prefetch_bytes(contexts_[next].p.values, width_ * sizeof(int16_t));
      prefetch_bytes(model.output_vectors.values + w * width_, width_);
      if (normalise_) cache_->prefetch(mix(contexts_[next].key, model.class_of[w]));
    }
    const size_t i = by_class_[rank];
    const Word& word = words[targets[i]];
    out[i] = is_empty(&word - positions_) ? model.unigram(word)
                                          : finish(out[i] + word_log_probability(contexts_[i], target(word)), word);
  }
}

void Scorer::distribution(const Word* history, float* out) {
  const Model& model = *model_;
  if (is_empty(history)) {
    std::copy_n(model.unigrams, model.shape.words, out);
    return;
  }
  alignas(64) int16_t storage[kMaxWidth];
  const Context context = predict(history, storage);
  for (WordId w = 0; w < model.shape.words; ++w) {
    out[w] = kLog10OfE * (class_log_probability(context, model.class_of[w]) + word_log_probability(context, w));
  }
}

Scorer::Counts Scorer::take_counts() { return std::exchange(counts_, {}); }

// p = Σ_j q̃(w_j) C_j
Scorer::Context Scorer::predict(const Word* history, int16_t* storage) {
  const Model& model = *model_;
  uint64_t key = model.file.fingerprint();
  for (size_t j = 0; j < positions_; ++j) key = mix(key, history[j].key);
  if (normalise_) cache_->prefetch(key);

  alignas(64) float p[kMaxWidth];
  std::fill_n(p, width_, 0.0f);
  for (size_t j = 0; j < positions_; ++j) {
    const Word& word = history[j];
    if (word.id == Word::kNone) continue;
    const uint32_t row = word.id == Word::kUnseen ? Model::kNotProjected : model.projected_row[word.id];
    if (row != Model::kNotProjected) {
      kernels_.add_row(model.projected, row * positions_ + j, 1, p);
    } else {
      const float* term = project(word) + j * width_;
      for (size_t k = 0; k < width_; ++k) p[k] += term[k];
    }
  }
  return {key, {storage, kernels_.quantise(p, width_, storage)}};
}

// q̃(w) C_j for every j. An unseen word's q̃ is the sum of its known factors, or that of <unk> if it has none.
const float* Scorer::project(const Word& word) {
  const Model& model = *model_;
  const size_t slot = word.key % kProjectionSlots;
  float* projection = &projections_[slot * positions_ * width_];
  if (std::exchange(projection_keys_[slot], word.key | 1) == (word.key | 1)) return projection;

  alignas(64) float q[kMaxWidth];
  std::fill_n(q, width_, 0.0f);
  if (word.id == Word::kUnseen) {
    const float weight = model.factors.find(word.spelling, factor_rows_);
    for (const uint32_t row : factor_rows_) prefetch_bytes(model.context_factors.values + row * width_, width_);
    for (const uint32_t row : factor_rows_) kernels_.add_row(model.context_factors, row, weight, q);
    if (factor_rows_.empty()) kernels_.add_row(model.context_vectors, model.unknown.id, 1, q);
  } else {
    kernels_.add_row(model.context_vectors, word.id, 1, q);
  }
  alignas(64) int16_t values[kMaxWidth];
  const Quantised rounded{values, kernels_.quantise(q, width_, values)};
  kernels_.affine(model.transforms, zeros_.data(), 0, positions_ * width_, rounded, projection);
  return projection;
}

// Fetches what `word` will need as part of the next histories.
void Scorer::prefetch(const Word& word) const {
  if (word.id > model_->shape.words) return;
  const uint32_t row = model_->projected_row[word.id];
  if (row == Model::kNotProjected) {
    prefetch_bytes(model_->context_vectors.values + word.id * width_, width_);
  } else {
    prefetch_bytes(model_->projected.values + row * positions_ * width_, positions_ * width_);
    __builtin_prefetch(model_->projected.scales + row * positions_);
  }
}

// ln P(c | h) = p·s_c + t_c - log Z(h)
float Scorer::class_log_probability(const Context& context, ClassId c) {
  const Model& model = *model_;
  return kernels_.dot(model.class_vectors, c, context.p) + model.class_biases[c] -
         log_z(context.key, model.class_vectors, model.class_biases, 0, model.shape.classes, context.p);
}

// ln P(w | h, c) = p·r̃(w) + b_w - log Z(h, c)
float Scorer::word_log_probability(const Context& context, WordId w) {
  const Model& model = *model_;
  const ClassId c = model.class_of[w];
  const size_t first = model.class_starts[c], size = model.class_starts[c + 1] - first;
  if (size == 1) return 0;
  return kernels_.dot(model.output_vectors, w, context.p) + model.output_biases[w] -
         log_z(mix(context.key, c), model.output_vectors, model.output_biases, first, size, context.p);
}

float Scorer::log_z(uint64_t key, const Matrix& vectors, const float* biases, size_t first, size_t count, Quantised p) {
  float value = 0;
  if (!normalise_) return value;
  if (cache_->find(key, value)) {
    ++counts_.hits;
    return value;
  }
  ++counts_.misses;
  kernels_.affine(vectors, biases, first, count, p, logits_.data());
  value = kernels_.log_sum_exp(logits_.data(), count);
  cache_->insert(key, value);
  return value;
}

float Scorer::finish(float log_probability, const Word& word) const {
  return kLog10OfE * log_probability + (model_->is_oov(word) ? model_->shape.unseen_log10 : 0);
}

}  // namespace morphlm
