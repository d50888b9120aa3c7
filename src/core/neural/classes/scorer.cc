#include "core/neural/classes/scorer.h"

#include "core/kernels/prefetch.h"

namespace morphlm {
namespace {

constexpr size_t kStretch = 128;  // targets of a batch whose rare words are projected together
constexpr size_t kAhead = 3;      // targets between a prefetch and its use

inline void prefetch_query(const Model& model, const ClassNetwork& network, const Word* history, WordId w) {
  const size_t positions = model.shape.order - 1;
  network.classes.prefetch(w);
  model.counts.prefetch(history, positions, w);
  if (positions > 1) network.context->prefetch(history[positions - 2].id, history[positions - 1].id);
}

// Fetches what the targets from i on will need, and changes no score. A word's stored rows take two steps, as its number
// leads to theirs.
void look_ahead(const Model& model, const ClassNetwork& network, ProjectionCache& projections, const Word* words,
                const uint32_t* targets, size_t count, size_t i) {
  const size_t positions = model.shape.order - 1;
  if (i % kStretch == 0) {
    const size_t first = targets[i] - positions, last = targets[std::min(i + kStretch, count) - 1];
    projections.expect(words + first, std::min(last - first, 2 * kStretch));
  }
  if (i + 2 * kAhead < count) {
    const Word* const word = words + targets[i + 2 * kAhead];
    prefetch_query(model, network, word - positions, model.target(*word));
    __builtin_prefetch(network.projected_row + model.target(*word));
  }
  if (i + kAhead < count) {
    const uint32_t row = network.projected_row[model.target(words[targets[i + kAhead]])];
    if (row != ClassNetwork::kNotProjected) prefetch_rows(network.projected, row * positions, positions);
  }
}

}  // namespace

ClassScorer::ClassScorer(std::shared_ptr<const Model> model, const ClassNetwork& network, std::shared_ptr<FloatCache> cache,
                         bool normalise)
    : Scorer(std::move(model), normalise, kBlock - 200),  // a sentence more still fits the block
      network_(network),
      projections_(*model_, network),
      normalisers_(*model_, network.classes, lookups_, std::move(cache), normalise),
      recent_(kRecent),
      recent_values_(kRecent * width_) {}

float ClassScorer::score(const Word* history, const Word& word) {
  const Model& model = *model_;
  if (is_empty(history)) return model.unigram(word);
  const uint64_t key = key_of(history);
  const size_t slot = key % kRecent;
  Prediction& recent = recent_[slot];
  const bool is_new = !recent.p.values || recent.key != key;

  // These loads overlap with the sums of `predict`, and the rows with the root's log Z.
  prefetch_query(model, network_, history, model.target(word));
  const SoftmaxId parent = network_.classes.parent(model.target(word));
  if (normalises()) normalisers_.prefetch(parent, key);
  if (is_new) {
    if (normalises()) normalisers_.prefetch(kRoot, key);
    recent = {morphlm::predict(model, network_, projections_, history, &recent_values_[slot * width_]), key};
  }
  if (normalisers_.is_needed(parent)) network_.classes.prefetch_node(parent);
  return score(history, recent, word);
}

float ClassScorer::score(const Word* history, Prediction& prediction, const Word& word) {
  const Model& model = *model_;
  const WordId w = model.target(word);
  const Path path = network_.classes.path(w);
  Terms terms = unnormalised_terms(model, network_.classes, history, prediction.p, w, path);
  for (const Path::Step step : path) terms.network -= normalisers_.log_z(step.node, prediction);
  if (model.is_spelt(word)) terms.ending_shift -= normalisers_.log_z(Normalisers::kEndings, prediction);
  return log10_of(model, terms, prediction.p, word);
}

void ClassScorer::score(const Word* words, const uint32_t* targets, size_t count, float* out) {
  const size_t block = normalises() ? kBlock : kStretch;
  for (size_t i = 0; i < count; i += block) score_block(words, targets + i, std::min(block, count - i), out + i);
}

void ClassScorer::score_block(const Word* words, const uint32_t* targets, size_t count, float* out) {
  const Model& model = *model_;
  visits_.clear();
  pending_.clear();
  pending_.reserve(count);  // the normalisers keep pointers into it
  pending_values_.resize(std::max(pending_values_.size(), count * width_));

  for (uint32_t i = 0; i < count; ++i) {
    look_ahead(model, network_, projections_, words, targets, count, i);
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
void ClassScorer::start_query(const Word* history, const Word& word, uint32_t place) {
  const Model& model = *model_;
  const uint64_t key = key_of(history);
  if (normalises()) normalisers_.prefetch(kRoot, key);
  const bool repeated = !pending_.empty() && pending_.back().prediction.key == key;
  int16_t* const storage = &pending_values_[place * width_];
  const Quantised p = repeated ? pending_.back().prediction.p : morphlm::predict(model, network_, projections_, history, storage);

  const WordId w = model.target(word);
  const Path path = network_.classes.path(w);
  const uint32_t number = pending_.size();
  pending_.push_back({{p, key}, unnormalised_terms(model, network_.classes, history, p, w, path), place});
  if (!normalises()) return;
  Pending& query = pending_.back();
  normalisers_.subtract(kRoot, query.prediction, &query.terms.network);
  for (size_t depth = 1; depth < path.length; ++depth) {
    const SoftmaxId node = path.steps[depth].node;
    if (normalisers_.is_needed(node)) visits_.push_back({node, number});
  }
}

// A node comes before its children, so a query's normalisers are subtracted in the same order as for one word.
void ClassScorer::normalise_below_root() {
  const size_t nodes = network_.classes.size();
  visitors_.fill(visits_, nodes);
  for (SoftmaxId node = 0; node < nodes; ++node) {
    const Buckets::Bucket numbers = visitors_[node];
    if (numbers.begin() == numbers.end()) continue;
    network_.classes.prefetch_node(node);
    for (const uint32_t number : numbers) normalisers_.prefetch(node, pending_[number].prediction.key);
    for (const uint32_t number : numbers) {
      Pending& query = pending_[number];
      prefetch_bytes(query.prediction.p.values, width_ * sizeof(int16_t));
      normalisers_.subtract(node, query.prediction, &query.terms.network);
    }
    normalisers_.flush(node);
  }
}

}  // namespace morphlm
