#include "core/neural/scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/neural/equation.h"
#include "core/neural/lookahead.h"
#include "core/kernels/prefetch.h"

namespace morphlm {
namespace {

constexpr uint64_t kEndings = UINT32_MAX;  // in the key of a normaliser, in place of a class

}  // namespace

Scorer::Scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise)
    : model_(std::move(model)),
      kernels_(kernels()),
      normalise_(normalise),
      positions_(model_->shape.order - 1),
      width_(model_->shape.width),
      predictor_(*model_),
      normalisers_(std::move(cache)),
      recent_(kRecent),
      recent_values_(kRecent * width_) {}

float Scorer::log10_of(const Terms& terms, const Context& context, const Word& word) const {
  const Model& model = *model_;
  const float closed = ln_closed(terms.logits - terms.class_log_z - terms.word_log_z, terms.blend);
  if (!model.unseen) return kLog10OfE * closed + model.share_of_target(word);
  const Unseen& unseen = *model.unseen;
  const float odds = unseen.odds(context.p, std::log(static_cast<float>(terms.blend.rest)));
  if (!model.is_oov(word)) return kLog10OfE * ln_known(closed, odds) + model.share_of_target(word);
  if (!is_spelt(word)) return kLog10OfE * ln_novelty(closed, odds);
  const auto [ln, g] = unseen.spell(word.spelling);
  const float ending = kernels_.dot(unseen.ending_vectors, g, context.p) + unseen.ending_biases[g] - terms.ending_log_z;
  return kLog10OfE * (ln_novelty(closed, odds) + ending + ln);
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
  const Affine members = over_words(c);
  return normalise_ && members.count > 1 ? normalisers_.log_z(members, mix(context.key, c), context.p) : 0;
}

float Scorer::score(const Word* history, const Word& word) {
  const Model& model = *model_;
  if (is_empty(history)) return model.unigram(word);
  const WordId w = model.target(word);
  const uint64_t key = key_of(history);
  if (normalise_) normalisers_.prefetch(mix(key, model.class_of[w]));  // these loads overlap with the sums of `predict`
  prefetch_query(model, history, w);
  Recent& recent = recent_[key % kRecent];
  if (!recent.context.p.values || recent.context.key != key) {
    if (normalise_) normalisers_.prefetch(key);
    recent.context = {key, predictor_.predict(history, &recent_values_[key % kRecent * width_])};
    recent.class_log_z = NAN;
  }
  if (normalise_) prefetch_start(over_words(model.class_of[w]));
  if (std::isnan(recent.class_log_z)) recent.class_log_z = class_log_z(recent.context);
  return score(history, recent.context, recent.class_log_z, word);
}

float Scorer::score(const Word* history, const Context& context, float class_log_z, const Word& word) {
  const WordId w = model_->target(word);
  Terms terms = unnormalised(history, context, w);
  terms.class_log_z = class_log_z;
  terms.word_log_z = word_log_z(context, model_->class_of[w]);
  if (is_spelt(word)) terms.ending_log_z = normalisers_.log_z(over_endings(), mix(context.key, kEndings), context.p);
  return log10_of(terms, context, word);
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
    const bool repeated = !pending_.empty() && pending_.back().context.key == key;
    const Context context{key, repeated ? pending_.back().context.p : predictor_.predict(history, &context_values_[i * width_])};
    const WordId w = model.target(*word);
    pending_.push_back({context, unnormalised(history, context, w), i, model.class_of[w]});
    if (normalise_) normalisers_.request(over_classes(), key, context.p, &pending_.back().terms.class_log_z);
  }
  if (normalise_) {
    normalisers_.flush(over_classes());
    normalise_words();
  }
  if (model.unseen) normalise_endings(words, targets);
  for (const Pending& query : pending_) out[query.place] = log10_of(query.terms, query.context, words[targets[query.place]]);
}

// Training does not hold this normaliser near 0, so it is never skipped.
void Scorer::normalise_endings(const Word* words, const uint32_t* targets) {
  for (Pending& query : pending_) {
    if (!is_spelt(words[targets[query.place]])) continue;
    normalisers_.request(over_endings(), mix(query.context.key, kEndings), query.context.p, &query.terms.ending_log_z);
  }
  normalisers_.flush(over_endings());
}

// log Z(h, c) of each pending query, class by class.
void Scorer::normalise_words() {
  class_ends_.assign(model_->shape.classes + 1, 0);
  for (const Pending& query : pending_) ++class_ends_[query.c + 1];
  std::partial_sum(class_ends_.begin(), class_ends_.end(), class_ends_.begin());
  by_class_.resize(pending_.size());
  for (size_t i = 0; i < pending_.size(); ++i) by_class_[class_ends_[pending_[i].c]++] = i;

  for (size_t c = 0, rank = 0; rank < pending_.size(); rank = class_ends_[c++]) {
    const Affine members = over_words(c);
    if (members.count == 1 || rank == class_ends_[c]) continue;
    prefetch_start(members);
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

}  // namespace morphlm
