#include "core/scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/lookahead.h"
#include "core/prefetch.h"

namespace morphlm {

Scorer::Scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise)
    : model_(std::move(model)),
      kernels_(kernels()),
      normalise_(normalise),
      positions_(model_->shape.order - 1),
      width_(model_->shape.width),
      predictor_(*model_),
      normalisers_(std::move(cache)) {}

// The equation:
//
//     ln P_network(w | h) = (p·s_c + t_c) + (p·r̃(w) + b_w) - log Z(h) - log Z(h, c)
//     P(w | h) = counted + rest · P_network(w | h)
float Scorer::log10_of(const Terms& terms) {
  constexpr float kLog10OfE = 0.4342944819f;
  const float network = terms.logits - terms.class_log_z - terms.word_log_z;
  const auto [counted, rest] = terms.blend;
  if (counted == 0) return kLog10OfE * (rest == 1 ? network : network + std::log(rest));
  return kLog10OfE * std::log(counted + rest * std::exp(std::min(network, 80.0f)));
}

// In a class of one word, that word's logit and log Z(h, c) cancel, and both are left out.
Scorer::Terms Scorer::unnormalised(const Word* history, const Context& context, WordId w) const {
  const Model& model = *model_;
  const ClassId c = model.class_of[w];
  float logits = kernels_.dot(model.class_vectors, c, context.p) + model.class_biases[c];
  if (over_words(c).count > 1) logits += kernels_.dot(model.output_vectors, w, context.p) + model.output_biases[w];
  return {logits, model.counts.blend(history, positions_, w)};
}

float Scorer::class_log_z(const Context& context) {
  return normalise_ ? normalisers_.log_z(over_classes(), context.key, context.p) : 0;
}

float Scorer::word_log_z(const Context& context, ClassId c) {
  const Softmax members = over_words(c);
  return normalise_ && members.count > 1 ? normalisers_.log_z(members, mix(context.key, c), context.p) : 0;
}

float Scorer::score(const Word* history, const Word& word) {
  const Model& model = *model_;
  if (is_empty(history)) return model.unigram(word);
  const WordId w = model.target(word);
  const uint64_t key = key_of(history);
  if (normalise_) {  // these loads overlap with the sums of `predict`
    normalisers_.prefetch(key);
    normalisers_.prefetch(mix(key, model.class_of[w]));
  }
  prefetch_query(model, history, w);

  alignas(64) int16_t storage[kMaxWidth];
  const Context context{key, predictor_.predict(history, storage)};
  Terms terms = unnormalised(history, context, w);
  terms.class_log_z = class_log_z(context);
  terms.word_log_z = word_log_z(context, model.class_of[w]);
  return log10_of(terms) + model.share_of_target(word);
}

void Scorer::distribution(const Word* history, float* out) {
  const Model& model = *model_;
  if (is_empty(history)) {
    std::copy_n(model.unigrams, model.shape.words, out);
    return;
  }
  alignas(64) int16_t storage[kMaxWidth];
  const Context context{key_of(history), predictor_.predict(history, storage)};
  const float of_classes = class_log_z(context);
  for (ClassId c = 0; c < model.shape.classes; ++c) {
    const float of_words = word_log_z(context, c);
    for (WordId w = model.class_starts[c]; w < model.class_starts[c + 1]; ++w) {
      const Terms terms = unnormalised(history, context, w);
      out[w] = log10_of({terms.logits, terms.blend, of_classes, of_words});
    }
  }
}

void Scorer::score(const Word* words, const uint32_t* targets, size_t count, float* out) {
  const size_t block = normalise_ ? kBlock : Lookahead::kStretch;
  for (size_t i = 0; i < count; i += block) score_block(words, targets + i, std::min(block, count - i), out + i);
}

void Scorer::score_block(const Word* words, const uint32_t* targets, size_t count, float* out) {
  const Model& model = *model_;
  pending_.clear();
  pending_.reserve(count);  // the normalisers keep pointers into it
  context_values_.resize(std::max(context_values_.size(), count * width_));

  const Lookahead lookahead{model, predictor_, words, targets, count};
  for (uint32_t i = 0; i < count; ++i) {
    lookahead.reach(i);
    const Word *const word = words + targets[i], *const history = word - positions_;
    if (is_empty(history)) {
      out[i] = model.unigram(*word);
      continue;
    }
    const uint64_t key = key_of(history);
    if (normalise_) normalisers_.prefetch(key);
    const Context context{key, predictor_.predict(history, &context_values_[i * width_])};
    const WordId w = model.target(*word);
    pending_.push_back({context, unnormalised(history, context, w), i, model.class_of[w]});
    if (normalise_) normalisers_.request(over_classes(), key, context.p, &pending_.back().terms.class_log_z);
  }
  if (normalise_) {
    normalisers_.flush(over_classes());
    normalise_words();
  }
  for (const Pending& query : pending_) {
    out[query.place] = log10_of(query.terms) + model.share_of_target(words[targets[query.place]]);
  }
}

// log Z(h, c) of each pending query, class by class.
void Scorer::normalise_words() {
  class_ends_.assign(model_->shape.classes + 1, 0);
  for (const Pending& query : pending_) ++class_ends_[query.c + 1];
  std::partial_sum(class_ends_.begin(), class_ends_.end(), class_ends_.begin());
  by_class_.resize(pending_.size());
  for (size_t i = 0; i < pending_.size(); ++i) by_class_[class_ends_[pending_[i].c]++] = i;

  for (size_t c = 0, rank = 0; rank < pending_.size(); rank = class_ends_[c++]) {
    const Softmax members = over_words(c);
    if (members.count == 1) continue;
    for (size_t ahead = rank; ahead < class_ends_[c]; ++ahead) {
      normalisers_.prefetch(mix(pending_[by_class_[ahead]].context.key, c));
    }
    for (; rank < class_ends_[c]; ++rank) {
      Pending& query = pending_[by_class_[rank]];
      prefetch_bytes(query.context.p.values, width_ * sizeof(int16_t));
      normalisers_.request(members, mix(query.context.key, c), query.context.p, &query.terms.word_log_z);
    }
    normalisers_.flush(members);
  }
}

uint64_t Scorer::key_of(const Word* history) const {
  uint64_t key = model_->file.fingerprint();
  for (size_t j = 0; j < positions_; ++j) key = mix(key, history[j].key);
  return key;
}

Softmax Scorer::over_classes() const { return {&model_->class_vectors, model_->class_biases, 0, model_->shape.classes}; }

Softmax Scorer::over_words(ClassId c) const {
  const uint32_t* starts = model_->class_starts + c;
  return {&model_->output_vectors, model_->output_biases, starts[0], starts[1] - starts[0]};
}

}  // namespace morphlm
