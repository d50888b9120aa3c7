#include "core/exporting/followers.h"

#include <algorithm>
#include <cmath>

#include "core/neural/equation.h"

namespace morphlm {
namespace {

constexpr float kMostGainOverShare = 3;  // a word's gain is seldom more than this many times W·T
constexpr float kLeastRest = 1e-5f;
constexpr int kBackoffRounds = 3;

}  // namespace

FollowerSearch::FollowerSearch(const Model& model, const LowerOrders& lower, float least_gain, float least_weight)
    : model_(model),
      lower_(lower),
      least_gain_(least_gain),
      least_weight_(least_weight),
      positions_(model.shape.order - 1),
      classes_(model.shape.classes),
      predictor_(model),
      suffixes_(kMaxOrder, {-1, std::vector<float>(classes_)}),
      of_classes_(classes_) {}

float FollowerSearch::search(const Context& context, std::vector<Follower>& found) {
  set_suffixes(lower_.suffix[context.node]);
  const float novelty = set_histories(context), least = least_gain_ / context.weight;
  const std::vector<float>& peaks = suffixes_[depth_ - 1].peaks;
  candidates_.clear();
  const int32_t* wanted = context.wanted;
  for (ClassId c = 0; c < classes_; ++c) {
    const bool has_wanted = wanted != context.wanted_end && WordId(*wanted) < model_.class_starts[c + 1];
    if (has_wanted || std::max(of_classes_[c], peaks[c]) >= least) gather(c, context, wanted);
  }
  const float backoff = fit_backoff(context.weight);
  for (const Candidate& candidate : candidates_) {
    const bool worth = gains(candidate, context.weight, backoff);
    if (worth || candidate.wanted || context.weight * candidate.t >= least_weight_) {
      found.push_back({context.node, int32_t(candidate.word), candidate.t, worth});
    }
  }
  return novelty;
}

void FollowerSearch::set_suffixes(int32_t node) {
  depth_ = 0;
  if (node) set_suffixes(lower_.suffix[node]);
  Suffix& suffix = suffixes_[depth_++];
  if (suffix.node == node) return;
  suffix.node = node;
  for (ClassId c = 0; c < classes_; ++c) suffix.peaks[c] = node ? lower_.backoff[node] * suffixes_[depth_ - 2].peaks[c] : 0;
  for (int32_t child = lower_.children[node]; child < lower_.children[node + 1]; ++child) {
    if (WordId(lower_.last[child]) == model_.begin.id) continue;
    float& peak = suffix.peaks[model_.class_of[lower_.last[child]]];
    peak = std::max<float>(peak, lower_.probability[child]);
  }
}

float FollowerSearch::set_histories(const Context& context) {
  const Kernels& arithmetic = kernels();
  histories_.resize(context.count * positions_);
  p_values_.resize(context.count * model_.shape.width);
  ps_.resize(context.count);
  shares_.resize(context.count);
  for (size_t i = 0; i < context.count; ++i) {
    const int32_t* const ids = context.histories + i * positions_;
    Word* const history = &histories_[i * positions_];
    for (size_t j = 0; j < positions_; ++j) {
      const WordId id = ids[j] < 0 ? -2 - ids[j] : ids[j];
      history[j] = ids[j] == -1 ? Word{} : Word{id, mix(1, id), {}};
    }
    ps_[i] = predictor_.predict(history, &p_values_[i * model_.shape.width]);
    for (size_t j = 0; j < positions_; ++j) history[j].id = ids[j] < -1 ? Word::kUnseen : history[j].id;
  }
  apply(model_.class_logits.map, ln_of_classes_);

  const WordId unknown = model_.unknown.id;
  const ClassId its_class = model_.class_of[unknown];
  const size_t size = model_.word_logits(its_class).count;
  apply(model_.word_logits(its_class), logits_);
  std::fill(of_classes_.begin(), of_classes_.end(), 0.0f);
  float novelty = 0;
  for (size_t i = 0; i < context.count; ++i) {
    float *const row = &ln_of_classes_[i * classes_], *const logits = &logits_[i * size];
    const float log_z = arithmetic.log_sum_exp(row, classes_);
    const float within = logits[unknown - model_.class_starts[its_class]] - arithmetic.log_sum_exp(logits, size);
    const Blend blend = model_.counts.blend(&histories_[i * positions_], positions_, unknown);
    const float ln_unknown = ln_closed(row[its_class] - log_z + within, blend), ln_rest = std::log(blend.rest);
    novelty += std::exp(model_.unseen ? ln_novelty(ln_unknown, model_.unseen->odds(ps_[i], ln_rest)) : ln_unknown);
    shares_[i] = 1 / (context.count * std::max(1 - std::exp(ln_unknown), kLeastRest));
    const float shift = ln_rest + std::log(shares_[i]) - log_z;
    for (size_t c = 0; c < classes_; ++c) row[c] = std::min(row[c] + shift, 0.0f);
    arithmetic.add_exponentials(row, classes_, 0, of_classes_.data());
  }
  return novelty / context.count;
}

// A row for each history.
void FollowerSearch::apply(const Affine& map, std::vector<float>& out) const {
  out.resize(std::max(out.size(), ps_.size() * map.count));
  for (size_t i = 0; i < ps_.size(); i += kMostOperands) {
    kernels().affine(map, &ps_[i], std::min(kMostOperands, ps_.size() - i), &out[i * map.count]);
  }
}

// T and Q of a class's words. Those that might gain become candidates, and get their counts.
void FollowerSearch::gather(ClassId c, const Context& context, const int32_t*& wanted) {
  const Kernels& arithmetic = kernels();
  const int32_t first = model_.class_starts[c], size = model_.class_starts[c + 1] - first;
  apply(model_.word_logits(c), logits_);
  t_.assign(size, 0);
  for (size_t i = 0; i < context.count; ++i) {
    const float* const logits = &logits_[i * size];
    arithmetic.add_exponentials(logits, size, ln_of_classes_[i * classes_ + c] - arithmetic.log_sum_exp(logits, size), t_.data());
  }

  q_.assign(lower_.probability + 1 + first, lower_.probability + 1 + first + size);
  listed_below_.assign(size, depth_ == 1);
  for (size_t depth = 1; depth < depth_; ++depth) {
    const int32_t node = suffixes_[depth].node, *const end = lower_.last + lower_.children[node + 1];
    const float backoff = lower_.backoff[node];
    for (float& q : q_) q *= backoff;
    for (auto* word = std::lower_bound(lower_.last + lower_.children[node], end, first); word != end && *word < first + size; ++word) {
      q_[*word - first] = lower_.probability[word - lower_.last];
      listed_below_[*word - first] = depth + 1 == depth_;
    }
  }

  const float least = least_gain_ / context.weight;
  for (int32_t k = 0; k < size; ++k) {
    const bool is_wanted = wanted != context.wanted_end && *wanted == first + k;
    wanted += is_wanted;
    const WordId w = first + k;
    if ((std::max(kMostGainOverShare * t_[k], q_[k]) < least && !is_wanted) || w == model_.unknown.id) continue;
    float t = t_[k];
    for (size_t i = 0; i < context.count; ++i) t += shares_[i] * model_.counts.blend(&histories_[i * positions_], positions_, w).counted;
    candidates_.push_back({w, t, q_[k], listed_below_[k] ? least_gain_ : 2 * least_gain_, is_wanted});
  }
}

// β depends on which words are listed, and they on β.
float FollowerSearch::fit_backoff(float weight) const {
  float backoff = 1;
  for (int round = 0; round < kBackoffRounds; ++round) {
    double t = 1, q = 1;
    for (const Candidate& candidate : candidates_) {
      if (!gains(candidate, weight, backoff)) continue;
      t -= candidate.t;
      q -= candidate.q;
    }
    backoff = std::max<float>(t, kLeastRest) / std::max<float>(q, kLeastRest);
  }
  return backoff;
}

bool FollowerSearch::gains(const Candidate& candidate, float weight, float backoff) {
  const float t = candidate.t, q = backoff * candidate.q;
  return weight * (t * std::log(t / q) - t + q) >= candidate.price;
}

}  // namespace morphlm
