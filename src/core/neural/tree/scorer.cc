#include "core/neural/tree/scorer.h"

#include "core/neural/forward_pass.h"

namespace morphlm {
namespace {

constexpr size_t kBestBatch = 1000;  // targets whose words stay in the processor's cache until they are scored

}  // namespace

TreeScorer::TreeScorer(std::shared_ptr<const Model> model, const TreeNetwork& network, std::shared_ptr<FloatCache> cache)
    : Scorer(std::move(model), true, kBestBatch),
      network_(network),
      cache_(std::move(cache)),
      ending_logits_(network.endings ? network.endings->all().count * kPanel : 0) {}

float TreeScorer::score(const Word* history, const Word& word) {
  if (is_empty(history)) return model_->unigram(word);
  const uint64_t history_key = key_of(history), key = key_with(history_key, word);
  prefetch(history, model_->target(word));
  float log10;
  if (cache_->find(key, log10)) {
    ++lookups_.hits;
    return log10;
  }
  ++lookups_.misses;
  log10 = work_out(history, history_key, word);
  cache_->insert(key, log10);
  return log10;
}

float TreeScorer::score_anew(const Word* history, const Word& word) {
  if (is_empty(history)) return model_->unigram(word);
  prefetch(history, model_->target(word));
  return work_out(history, key_of(history), word);
}

void TreeScorer::prefetch(const Word* history, WordId w) const {
  tree_.prefetch_parent(w);
  predictor_.prefetch(history);
  model_->counts.prefetch(history, positions_, w);
}

float TreeScorer::work_out(const Word* history, uint64_t history_key, const Word& word) {
  const WordId w = model_->target(word);
  tree_.prefetch_node(tree_.parent(w));
  const size_t slot = history_key % kRecent;
  Recent& recent = recent_[slot];
  if (recent.key != history_key || !recent.p.values) {
    const Bytes p = predict_one(history);
    recent = {history_key, {&recent_values_[slot * width_], p.scale}};
    std::copy_n(p.values, width_, &recent_values_[slot * width_]);
  }
  const Blend blend = model_->counts.blend(history, positions_, w);
  return log10_of(word, recent.p, reciprocal_chance(w, recent.p), blend);
}

void TreeScorer::score(const Word* words, const uint32_t* targets, size_t count, float* out) {
  for (size_t done = 0; done < count;) {
    const size_t blocks = (count - done + kBlock - 1) / kBlock, size = (count - done) / blocks;
    score_block(words, targets + done, size, out + done);
    done += size;
  }
}

// Each loop starts the loads that a later one needs.
void TreeScorer::score_block(const Word* words, const uint32_t* all_targets, size_t all, float* out) {
  const Model& model = *model_;
  uint64_t keys[kBlock];
  for (size_t i = 0; i < all; ++i) {
    const Word* const word = words + all_targets[i];
    keys[i] = key_with(key_of(word - positions_), *word);
    cache_->prefetch(keys[i]);
    tree_.prefetch_parent(model.target(*word));
    predictor_.prefetch(word - positions_);
  }

  uint32_t places[kBlock], targets[kBlock];
  const Word* histories[kBlock];
  size_t count = 0;
  for (uint32_t i = 0; i < all; ++i) {
    const Word* const history = words + all_targets[i] - positions_;
    if (is_empty(history)) {
      out[i] = model.unigram(history[positions_]);
    } else if (cache_->find(keys[i], out[i])) {
      ++lookups_.hits;
    } else {
      places[count] = i;
      targets[count] = all_targets[i];
      histories[count] = history;
      ++count;
    }
  }
  lookups_.misses += count;

  predictor_.start(histories, count);
  Blend blends[kBlock];
  model.counts.blend(words, targets, count, positions_, blends);
  predictor_.sum();
  Bytes ps[kBlock];
  for (size_t i = 0; i < count; ++i) ps[i] = predictor_.finish(i);
  double reciprocals[kBlock];
  for (size_t i = 0; i < count; ++i) list_choices(model.target(words[targets[i]]), ps[i], &reciprocals[i]);
  work_out_choices();
  for (size_t i = 0; i < count; ++i) {
    out[places[i]] = log10_of(words[targets[i]], ps[i], reciprocals[i], blends[i]);
    cache_->insert(keys[places[i]], out[places[i]]);
  }
}

Prediction TreeScorer::predict(const Word* history, int16_t* storage) {
  return {as_quantised(predict_one(history), width_, storage), key_of(history)};
}

float TreeScorer::score(const Word* history, Prediction& prediction, const Word& word) {
  alignas(64) uint8_t values[kMaxWidth];
  const Bytes p = as_bytes(prediction.p, width_, values);
  const WordId w = model_->target(word);
  return log10_of(word, p, reciprocal_chance(w, p), model_->counts.blend(history, positions_, w));
}

Bytes TreeScorer::predict_one(const Word* history) {
  predictor_.start(&history, 1);
  predictor_.sum();
  return predictor_.finish(0);
}

// `work_out_choices` will leave 1 / P_network(w | h) there.
void TreeScorer::list_choices(WordId w, Bytes p, double* reciprocal_chance) {
  *reciprocal_chance = 1;
  tree_.climb(w, [&](SoftmaxId node, uint32_t child) {
    const PanelRange panels = tree_.panels(node);
    Choices& choices = choices_[panels.count - 1];
    choices.list[choices.count++] = {panels.first, p, child, reciprocal_chance};
  });
}

void TreeScorer::work_out_choices() {
  for (const size_t panels : {1, 2}) {
    Choices& choices = choices_[panels - 1];
    kernels_.divide_by_chances(choices.list, std::exchange(choices.count, 0), panels, width_);
  }
}

double TreeScorer::reciprocal_chance(WordId w, Bytes p) {
  double product;
  list_choices(w, p, &product);
  work_out_choices();
  return product;
}

// The equations of forward_pass.h, on probabilities rather than their logarithms.
float TreeScorer::log10_of(const Word& word, Bytes p, double reciprocal_chance, const Blend& blend) {
  const Model& model = *model_;
  const double closed = std::max(blend.counted + blend.rest / reciprocal_chance, 1e-300);
  if (!model.unseen) return kLog10OfE * std::log(closed) + model.share_of_target(word);

  const Matrix& vector = model.unseen->odds_vector;
  const float product = (kernels_.dot(vector.values, p.values, width_) + network_.odds_offset) * p.scale * vector.scales[0];
  const double odds = std::exp(std::min(model.unseen->odds(product, std::log(std::max<float>(blend.rest, 1e-37f))), 80.0f));
  if (!model.is_oov(word)) return kLog10OfE * std::log(closed / (1 + odds)) + model.share_of_target(word);
  const double novelty = (closed + odds) / (1 + odds);
  if (!model.is_spelt(word)) return kLog10OfE * std::log(novelty);
  const Spelling spelling = model.unseen->spell(word.spelling);
  kernels_.logits(network_.endings->all(), p, ending_logits_.data());
  const float ending = ending_logits_[spelling.ending] - kernels().log_sum_exp(ending_logits_.data(), ending_logits_.size());
  return kLog10OfE * (std::log(novelty) + ending + spelling.ln);
}

}  // namespace morphlm
