#include "core/exporting/followers.h"

#include <algorithm>
#include <cmath>

#include "core/neural/forward_pass.h"

namespace morphlm {
namespace {

constexpr float kMostGainOverShare = 3;  // a word's gain is seldom more than this many times W·T
constexpr float kLeastRest = 1e-5f;
constexpr int kBackoffRounds = 3;

}  // namespace

FollowerSearch::FollowerSearch(const std::shared_ptr<const Model>& model, const LowerOrders& lower, float least_gain, float least_weight)
    : model_(*model),
      output_(model->output),
      lower_(lower),
      least_gain_(least_gain),
      least_weight_(least_weight),
      positions_(model->shape.order - 1),
      scorer_(model->network->new_scorer(model, std::make_shared<FloatCache>(0), true)),
      suffixes_(kMaxOrder, {-1, std::vector<float>(output_.size())}) {}

float FollowerSearch::search(const BackoffContext& context, std::vector<Follower>& found) {
  set_suffixes(lower_.suffix[context.node]);
  set_histories(context);
  const float novelty = share_out_histories();
  candidates_.clear();
  wanted_ = context.wanted;
  visit(kRoot, 0, context);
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
  Suffix& suffix = suffixes_[depth_];
  ++depth_;
  if (suffix.node == node) return;
  suffix.node = node;
  for (size_t n = 0; n < suffix.peaks.size(); ++n) suffix.peaks[n] = node ? lower_.backoff[node] * suffixes_[depth_ - 2].peaks[n] : 0;
  for (int32_t child = lower_.children[node]; child < lower_.children[node + 1]; ++child) {
    const WordId w = lower_.last[child];
    if (w == model_.begin.id) continue;
    for (const Path::Step step : output_.path(w)) {
      suffix.peaks[step.node] = std::max<float>(suffix.peaks[step.node], lower_.probability[child]);
    }
  }
}

void FollowerSearch::set_histories(const BackoffContext& context) {
  histories_.resize(context.count * positions_);
  p_values_.resize(context.count * model_.shape.width);
  ps_.resize(context.count);
  for (size_t i = 0; i < context.count; ++i) {
    const int32_t* const ids = context.histories + i * positions_;
    Word* const history = &histories_[i * positions_];
    for (size_t j = 0; j < positions_; ++j) {
      const WordId id = ids[j] < 0 ? -2 - ids[j] : ids[j];
      history[j] = ids[j] == -1 ? Word{} : Word{id, mix(1, id), {}};
    }
    ps_[i] = scorer_->predict(history, &p_values_[i * model_.shape.width]).p;
    for (size_t j = 0; j < positions_; ++j) history[j].id = ids[j] < -1 ? Word::kUnseen : history[j].id;
  }
  for (Level& level : levels_) level.softmax = nullptr;
}

// T leaves out <unk>, so each history's share depends on what it gives that word. Returns ν.
float FollowerSearch::share_out_histories() {
  const size_t count = ps_.size();
  const Path path = output_.path(model_.unknown.id);
  for (size_t depth = 0; depth < path.length; ++depth) open(path.steps[depth].node, levels_[depth]);
  shares_.resize(count);
  levels_[0].ln_t.resize(count);
  float novelty = 0;
  for (size_t i = 0; i < count; ++i) {
    float network = 0;
    for (size_t depth = 0; depth < path.length; ++depth) {
      network += levels_[depth].row(i)[path.steps[depth].child] - levels_[depth].log_z[i];
    }
    const Blend blend = model_.counts.blend(&histories_[i * positions_], positions_, model_.unknown.id);
    const float ln_unknown = ln_closed(network, blend), ln_rest = std::log(blend.rest);
    novelty += std::exp(model_.unseen ? ln_novelty(ln_unknown, model_.unseen->odds(ps_[i], ln_rest)) : ln_unknown);
    shares_[i] = 1 / (count * std::max(1 - std::exp(ln_unknown), kLeastRest));
    levels_[0].ln_t[i] = ln_rest + std::log(shares_[i]);
  }
  return novelty / count;
}

// Works out the logits and log Z, unless the level has them already.
void FollowerSearch::open(SoftmaxId node, Level& level) {
  if (level.softmax == &output_[node]) return;
  level.softmax = &output_[node];
  const size_t count = ps_.size(), children = level.softmax->children;
  level.logits.resize(std::max(level.logits.size(), count * children));
  level.log_z.resize(count);
  for (size_t i = 0; i < count; i += kMostOperands) output_.logits(node, children, &ps_[i], std::min(kMostOperands, count - i), level.row(i));
  for (size_t i = 0; i < count; ++i) level.log_z[i] = kernels().log_sum_exp(level.row(i), children);
}

// Gathers the node's own words, and goes on to each child that has a wanted word, or a T or Q large enough to gain.
void FollowerSearch::visit(SoftmaxId node, size_t depth, const BackoffContext& context) {
  const Softmax& softmax = output_[node];
  Level& level = levels_[depth];
  open(node, level);
  if (softmax.words) gather(level, context);
  const size_t nodes = softmax.nodes();
  if (!nodes) return;

  level.children.assign(nodes, 0);
  for (size_t i = 0; i < context.count; ++i) {
    float* const ln_t = level.row(i) + softmax.words;  // takes the place of the logits
    const float shift = level.ln_t[i] - level.log_z[i];
    for (size_t k = 0; k < nodes; ++k) ln_t[k] = std::min(ln_t[k] + shift, 0.0f);
    kernels().add_exponentials(ln_t, nodes, 0, level.children.data());
  }
  const float least = least_gain_ / context.weight;
  const float *const t = level.children.data(), *const q = &suffixes_[depth_ - 1].peaks[softmax.first_node];
  const Softmax* const children = &output_[softmax.first_node];
  std::vector<float>& ln_t_below = levels_[depth + 1].ln_t;
  ln_t_below.resize(context.count);
  for (size_t k = 0; k < nodes; ++k) {
    const bool has_wanted = wanted_ != context.wanted_end && WordId(*wanted_) < children[k].end_word;
    if (!has_wanted && std::max(t[k], q[k]) < least) continue;
    for (size_t i = 0; i < context.count; ++i) ln_t_below[i] = level.row(i)[softmax.words + k];
    visit(softmax.first_node + k, depth + 1, context);
  }
}

// T and Q of a softmax's own words. Those that might gain become candidates, and get their counts.
void FollowerSearch::gather(Level& level, const BackoffContext& context) {
  const int32_t first = level.softmax->first_word, size = level.softmax->words;
  t_.assign(size, 0);
  for (size_t i = 0; i < context.count; ++i) {
    kernels().add_exponentials(level.row(i), size, level.ln_t[i] - level.log_z[i], t_.data());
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
    const bool is_wanted = wanted_ != context.wanted_end && *wanted_ == first + k;
    if (is_wanted) ++wanted_;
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
