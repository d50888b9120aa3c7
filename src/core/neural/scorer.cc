#include "core/neural/scorer.h"

#include "core/kernels/prefetch.h"

namespace morphlm {
namespace {

constexpr size_t kStretch = 128;  // targets of a batch whose rare words are projected together
constexpr size_t kAhead = 3;      // targets between a prefetch and its use

inline void prefetch_query(const Model& model, const Word* history, WordId w) {
  const size_t positions = model.shape.order - 1;
  model.output->prefetch(w);
  model.counts.prefetch(history, positions, w);
  if (positions > 1) model.network->prefetch(history[positions - 2].id, history[positions - 1].id);
}

// Fetches what the targets from i on will need, and changes no score. A word's stored rows take two steps, as its number
// leads to theirs.
void look_ahead(const Model& model, ProjectionCache& projections, const Word* words, const uint32_t* targets, size_t count, size_t i) {
  const size_t positions = model.shape.order - 1;
  if (i % kStretch == 0) {
    const size_t first = targets[i] - positions, last = targets[std::min(i + kStretch, count) - 1];
    projections.expect(words + first, std::min(last - first, 2 * kStretch));
  }
  if (i + 2 * kAhead < count) {
    const Word* const word = words + targets[i + 2 * kAhead];
    prefetch_query(model, word - positions, model.target(*word));
    __builtin_prefetch(model.projected_row + model.target(*word));
  }
  if (i + kAhead < count) {
    const uint32_t row = model.projected_row[model.target(words[targets[i + kAhead]])];
    if (row != Model::kNotProjected) prefetch_rows(model.projected, row * positions, positions);
  }
}

}  // namespace

Scorer::Scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool normalise)
    : model_(std::move(model)),
      positions_(model_->shape.order - 1),
      width_(model_->shape.width),
      projections_(*model_),
      normalisers_(*model_, std::move(cache), normalise),
      recent_(kRecent),
      recent_values_(kRecent * width_) {}

float Scorer::score(const Word* history, const Word& word) {
  const Model& model = *model_;
  if (is_empty(history)) return model.unigram(word);
  const uint64_t key = key_of(history);
  const size_t slot = key % kRecent;
  Prediction& recent = recent_[slot];
  const bool is_new = !recent.p.values || recent.key != key;

  // These loads overlap with the sums of `predict`, and the rows with the root's log Z.
  prefetch_query(model, history, model.target(word));
  const SoftmaxId parent = model.output->parent(model.target(word));
  if (normalises()) normalisers_.prefetch(parent, key);
  if (is_new) {
    if (normalises()) normalisers_.prefetch(kRoot, key);
    recent = {morphlm::predict(model, projections_, history, &recent_values_[slot * width_]), key};
  }
  if (normalisers_.is_needed(parent)) prefetch_start((*model.output)[parent].logits);
  return score(history, recent, word);
}

void Scorer::score(const Word* words, const uint32_t* targets, size_t count, float* out) {
  const size_t block = normalises() ? kBlock : kStretch;
  for (size_t i = 0; i < count; i += block) score_block(words, targets + i, std::min(block, count - i), out + i);
}

void Scorer::score_block(const Word* words, const uint32_t* targets, size_t count, float* out) {
  const Model& model = *model_;
  visits_.clear();
  pending_.clear();
  pending_.reserve(count);  // the normalisers keep pointers into it
  pending_values_.resize(std::max(pending_values_.size(), count * width_));

  for (uint32_t i = 0; i < count; ++i) {
    look_ahead(model, projections_, words, targets, count, i);
    const Word *const word = words + targets[i], *const history = word - positions_;
    if (is_empty(history)) {
      out[i] = model.unigram(*word);
    } else {
      start_query(history, *word, i);
    }
  }
  normalisers_.flush(kRoot);
  if (!visits_.empty()) normalise_below_root();

  for (Pending& query : pending_) {
    if (!model.is_spelt(words[targets[query.place]])) continue;
    normalisers_.subtract(Normalisers::kEndings, query.prediction, &query.terms.ending_shift);
  }
  normalisers_.flush(Normalisers::kEndings);
  for (const Pending& query : pending_) {
    out[query.place] = log10_of(model, query.terms, query.prediction.p, words[targets[query.place]]);
  }
}

// Every query passes the root, so that is normalised at once, while p is in the processor's cache.
void Scorer::start_query(const Word* history, const Word& word, uint32_t place) {
  const Model& model = *model_;
  const uint64_t key = key_of(history);
  if (normalises()) normalisers_.prefetch(kRoot, key);
  const bool repeated = !pending_.empty() && pending_.back().prediction.key == key;
  int16_t* const storage = &pending_values_[place * width_];
  const Quantised p = repeated ? pending_.back().prediction.p : morphlm::predict(model, projections_, history, storage);

  const WordId w = model.target(word);
  const Path path = model.output->path(w);
  const uint32_t number = pending_.size();
  pending_.push_back({{p, key}, unnormalised_terms(model, history, p, w, path), place});
  if (!normalises()) return;
  Pending& query = pending_.back();
  normalisers_.subtract(kRoot, query.prediction, &query.terms.network);
  for (size_t depth = 1; depth < path.length; ++depth) {
    const SoftmaxId node = path.steps[depth].node;
    if (normalisers_.is_needed(node)) visits_.push_back({node, number});
  }
}

// A node comes before its children, so a query's normalisers are subtracted in the same order as in `score_word`.
void Scorer::normalise_below_root() {
  const OutputLayer& output = *model_->output;
  const size_t nodes = output.size();
  visitors_.fill(visits_, nodes);
  for (SoftmaxId node = 0; node < nodes; ++node) {
    const Buckets::Bucket numbers = visitors_[node];
    if (numbers.begin() == numbers.end()) continue;
    prefetch_start(output[node].logits);
    for (const uint32_t number : numbers) normalisers_.prefetch(node, pending_[number].prediction.key);
    for (const uint32_t number : numbers) {
      Pending& query = pending_[number];
      prefetch_bytes(query.prediction.p.values, width_ * sizeof(int16_t));
      normalisers_.subtract(node, query.prediction, &query.terms.network);
    }
    normalisers_.flush(node);
  }
}

uint64_t Scorer::key_of(const Word* history) const {
  uint64_t key = model_->file.fingerprint();
  for (size_t j = 0; j < positions_; ++j) key = mix(key, history[j].key);
  return key;
}

}  // namespace morphlm
