#include "core/scorer.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace morphlm {
namespace {

constexpr float kLog10OfE = 0.4342944819f;
constexpr size_t kProjectionSlots = 512;
constexpr size_t kLookAhead = 6;  // words between a prefetch and its use

void prefetch_bytes(const void* start, size_t size) {
  for (size_t at = 0; at < size; at += 64) __builtin_prefetch(static_cast<const char*>(start) + at);
}

void prefetch_rows(const Matrix& matrix, size_t first, size_t count) {
  prefetch_bytes(matrix.values + first * matrix.width, count * matrix.width);
  __builtin_prefetch(matrix.scales + first);
}

}  // namespace

Scorer::Scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise)
    : model_(std::move(model)),
      kernels_(kernels()),
      normalise_(normalise),
      positions_(model_->shape.order - 1),
      width_(model_->shape.width),
      normalisers_(std::move(cache)),
      projection_keys_(kProjectionSlots),
      projections_(new float[kProjectionSlots * positions_ * width_]),
      zeros_(positions_ * width_) {}

float Scorer::score(const Word* history, const Word& word) {
  if (is_empty(history)) return model_->unigram(word);
  alignas(64) int16_t storage[kMaxWidth];
  const WordId w = target(word);
  if (normalise_) {  // these loads overlap with the sums of `predict`
    normalisers_.prefetch(mix(key_of(history), model_->class_of[w]));
    prefetch_rows(model_->output_vectors, w, 1);
  }
  const Context context = predict(history, storage);
  return finish(logits(context, w) - class_log_z(context) - word_log_z(context, model_->class_of[w]), word);
}

void Scorer::score(const Word* words, const uint32_t* targets, size_t count, float* out) {
  if (normalise_) {
    for (size_t i = 0; i < count; i += kBlock) normalise_block(words, targets + i, std::min(kBlock, count - i), out + i);
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    prefetch_ahead(words, targets + i, count - i);
    out[i] = score(words + targets[i] - positions_, words[targets[i]]);
  }
}

void Scorer::normalise_block(const Word* words, const uint32_t* targets, size_t count, float* out) {
  const Model& model = *model_;
  const auto class_at = [&](size_t i) { return model.class_of[target(words[targets[i]])]; };
  contexts_.resize(count);
  context_values_.resize(std::max(context_values_.size(), count * width_));
  class_log_zs_.resize(count);
  word_log_zs_.assign(count, 0);
  by_class_.resize(count);
  class_ends_.assign(model.shape.classes + 1, 0);

  const Softmax classes = over_classes();
  for (size_t i = 0; i < count; ++i) {
    prefetch_ahead(words, targets + i, count - i);
    const Context& context = contexts_[i] = predict(words + targets[i] - positions_, &context_values_[i * width_]);
    out[i] = logits(context, target(words[targets[i]]));
    normalisers_.request(classes, context.key, context.p, &class_log_zs_[i]);
    ++class_ends_[class_at(i) + 1];
  }
  normalisers_.flush(classes);

  std::partial_sum(class_ends_.begin(), class_ends_.end(), class_ends_.begin());
  for (size_t i = 0; i < count; ++i) by_class_[class_ends_[class_at(i)]++] = i;
  for (size_t c = 0, rank = 0; rank < count; rank = class_ends_[c++]) {
    const Softmax members = over_words(c);
    if (members.count == 1) continue;
    for (size_t ahead = rank; ahead < class_ends_[c]; ++ahead) {
      normalisers_.prefetch(mix(contexts_[by_class_[ahead]].key, c));
    }
    for (; rank < class_ends_[c]; ++rank) {
      const Context& context = contexts_[by_class_[rank]];
      prefetch_bytes(context.p.values, width_ * sizeof(int16_t));
      normalisers_.request(members, mix(context.key, c), context.p, &word_log_zs_[by_class_[rank]]);
    }
    normalisers_.flush(members);
  }

  for (size_t i = 0; i < count; ++i) {
    const Word& word = words[targets[i]];
    out[i] = is_empty(&word - positions_) ? model.unigram(word) : finish(out[i] - class_log_zs_[i] - word_log_zs_[i], word);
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
  const float first_log_z = class_log_z(context);
  for (ClassId c = 0; c < model.shape.classes; ++c) {
    const float second_log_z = word_log_z(context, c);
    for (WordId w = model.class_starts[c]; w < model.class_starts[c + 1]; ++w) {
      out[w] = kLog10OfE * (logits(context, w) - first_log_z - second_log_z);
    }
  }
}

uint64_t Scorer::key_of(const Word* history) const {
  uint64_t key = model_->file.fingerprint();
  for (size_t j = 0; j < positions_; ++j) key = mix(key, history[j].key);
  return key;
}

// p = Σ_j q̃(w_j) C_j
Scorer::Context Scorer::predict(const Word* history, int16_t* storage) {
  const Model& model = *model_;
  const uint64_t key = key_of(history);
  if (normalise_) normalisers_.prefetch(key);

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
    for (const uint32_t row : factor_rows_) prefetch_rows(model.context_factors, row, 1);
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

// Fetches what later targets will need, to be predicted and as part of histories. It takes two steps, as a word's
// number leads to that of its rows.
void Scorer::prefetch_ahead(const Word* words, const uint32_t* targets, size_t count) const {
  const Model& model = *model_;
  if (2 * kLookAhead < count) {
    const WordId w = target(words[targets[2 * kLookAhead]]);
    __builtin_prefetch(model.projected_row + w);
    __builtin_prefetch(model.class_of + w);
    __builtin_prefetch(model.output_biases + w);
    prefetch_rows(model.output_vectors, w, 1);
  }
  if (kLookAhead < count) {
    const WordId w = target(words[targets[kLookAhead]]);
    if (model.projected_row[w] == Model::kNotProjected) {
      prefetch_rows(model.context_vectors, w, 1);
    } else {
      prefetch_rows(model.projected, model.projected_row[w] * positions_, positions_);
    }
  }
}

Softmax Scorer::over_classes() const { return {&model_->class_vectors, model_->class_biases, 0, model_->shape.classes}; }

Softmax Scorer::over_words(ClassId c) const {
  const uint32_t* starts = model_->class_starts + c;
  return {&model_->output_vectors, model_->output_biases, starts[0], starts[1] - starts[0]};
}

// ln P(w | h) = (p·s_c + t_c) + (p·r̃(w) + b_w) - log Z(h) - log Z(h, c). This is the first two terms. In a class of
// one word, the second and the fourth cancel, and both are left out.
float Scorer::logits(const Context& context, WordId w) const {
  const Model& model = *model_;
  const ClassId c = model.class_of[w];
  const float of_class = kernels_.dot(model.class_vectors, c, context.p) + model.class_biases[c];
  if (over_words(c).count == 1) return of_class;
  return of_class + (kernels_.dot(model.output_vectors, w, context.p) + model.output_biases[w]);
}

float Scorer::class_log_z(const Context& context) {
  return normalise_ ? normalisers_.log_z(over_classes(), context.key, context.p) : 0;
}

float Scorer::word_log_z(const Context& context, ClassId c) {
  const Softmax members = over_words(c);
  return normalise_ && members.count > 1 ? normalisers_.log_z(members, mix(context.key, c), context.p) : 0;
}

float Scorer::finish(float log_probability, const Word& word) const {
  return kLog10OfE * log_probability + (model_->is_oov(word) ? model_->shape.unseen_log10 : 0);
}

}  // namespace morphlm
