#include "core/neural/distributions.h"

#include <functional>
#include <queue>

#include "core/neural/forward_pass.h"

namespace morphlm {
namespace {

constexpr size_t kHistoriesAtOnce = 18;
constexpr size_t kLeadingWords = 16;  // of a softmax, whose words are sorted by frequency
constexpr size_t kAhead = 8;          // candidates between a prefetch and its use

void add_to_each(const float* values, size_t count, float shift, float* out) {
  for (size_t k = 0; k < count; ++k) out[k] = values[k] + shift;
}

// A row of ln P_network(w | h) for each p, from the root down.
void score_by_network(const Scorer& scorer, const Quantised* ps, size_t many, float* rows) {
  const OutputLayer& output = scorer.model().output;
  const size_t words = scorer.model().shape.words;
  std::vector<float> ln_nodes(many * output.size()), all_logits;
  for (SoftmaxId node = 0; node < output.size(); ++node) {
    const Softmax& softmax = output[node];
    const size_t children = softmax.children;
    all_logits.resize(std::max(all_logits.size(), many * children));
    output.logits(node, children, ps, many, all_logits.data());
    if (many <= 2 && node + 1 < output.size()) output.prefetch_node(node + 1);  // for more, `logits` has done so
    for (size_t i = 0; i < many; ++i) {
      const float* const logits = &all_logits[i * children];
      float* const ln_node = &ln_nodes[i * output.size()];
      float log_z = logits[0];
      if (softmax.has_choice()) log_z = scorer.normalises() ? kernels().log_sum_exp(logits, children) : 0;
      const float shift = ln_node[node] - log_z;
      add_to_each(logits, softmax.words, shift, rows + i * words + softmax.first_word);
      add_to_each(logits + softmax.words, softmax.nodes(), shift, ln_node + softmax.first_node);
    }
  }
}

// From ln P_network to the scores.
void finish_row(const Model& model, const Word* history, Quantised p, float* row) {
  const size_t positions = model.shape.order - 1;
  const float ln_rest = std::log(model.rest(history));
  for (const WordId w : model.counts.followers(history[positions - 1])) {
    row[w] = ln_closed(row[w], model.counts.blend(history, positions, w)) - ln_rest;
  }
  float shift = ln_rest;
  if (model.unseen) {
    const float odds = model.unseen->odds(p, ln_rest);
    row[model.unknown.id] = log_add(row[model.unknown.id], odds - ln_rest);
    shift = ln_known(shift, odds);
  }
  for (float *at = row, *last = row + model.shape.words; at != last; ++at) *at = kLog10OfE * (*at + shift);
}

// Upper bounds of ln P_network(w | h). Nearly all of the exact cost would be the log Z of the softmaxes over words, and
// each of those is at least what its leading words make it.
class Bounds {
 public:
  Bounds(const OutputLayer& output, Quantised p) : output_(output), p_(p), ln_(output.size()), least_log_z_(output.size(), NAN) {}

  float of(WordId w) {
    const SoftmaxId parent = output_.parent(w);
    if (std::isnan(least_log_z_[parent])) {
      for (const Path::Step step : output_.path(w)) open(step.node);
    }
    return ln_[parent] + std::min(output_.logit(w, p_) - least_log_z_[parent], 0.0f);
  }

 private:
  void open(SoftmaxId node) {
    if (!std::isnan(least_log_z_[node])) return;
    const Softmax& softmax = output_[node];
    logits_.resize(softmax.nodes() ? softmax.children : std::min<size_t>(softmax.children, kLeadingWords));
    output_.logits(node, logits_.size(), &p_, 1, logits_.data());
    least_log_z_[node] = kernels().log_sum_exp(logits_.data(), logits_.size());
    if (!softmax.nodes()) return;
    add_to_each(&logits_[softmax.words], softmax.nodes(), ln_[node] - least_log_z_[node], &ln_[softmax.first_node]);
  }

  const OutputLayer& output_;
  const Quantised p_;
  std::vector<float> ln_, least_log_z_;  // by node
  std::vector<float> logits_;
};

}  // namespace

void score_vocabulary(Scorer& scorer, const Word* histories, size_t count, float* out) {
  const Model& model = scorer.model();
  const size_t positions = model.shape.order - 1, words = model.shape.words, width = model.shape.width;
  std::vector<int16_t> storage(kHistoriesAtOnce * width);
  for (size_t next = 0; next < count;) {
    const Word* const first = histories + next * positions;
    float* const rows = out + next * words;
    if (scorer.is_empty(first)) {
      for (WordId w = 0; w < words; ++w) rows[w] = model.unigram(w == model.unknown.id ? Word{} : Word{w, 0, {}});
      ++next;
      continue;
    }
    Quantised ps[kHistoriesAtOnce];
    size_t many = 0;
    for (; many < std::min(kHistoriesAtOnce, count - next) && !scorer.is_empty(first + many * positions); ++many) {
      ps[many] = scorer.predict(first + many * positions, &storage[many * width]).p;
    }
    score_by_network(scorer, ps, many, rows);
    for (size_t i = 0; i < many; ++i) finish_row(model, first + i * positions, ps[i], rows + i * words);
    next += many;
  }
}

// The candidates are scored in the order of their bounds, until no other can be among the best.
void score_likeliest(Scorer& scorer, const Word* history, const WordId* candidates, size_t count, size_t k, float* out) {
  const Model& model = scorer.model();
  if (scorer.is_empty(history) || !scorer.normalises() || count <= k || k == 0) {
    for (size_t i = 0; i < count; ++i) out[i] = scorer.score(history, {candidates[i], 0, {}});
    return;
  }
  const size_t positions = model.shape.order - 1;
  alignas(64) int16_t storage[kMaxWidth];
  Prediction prediction = scorer.predict(history, storage);
  std::vector<bool> counted(model.shape.words);
  for (const WordId w : model.counts.followers(history[positions - 1])) counted[w] = true;
  const float ln_rest = std::log(model.rest(history));
  const float shift = model.unseen ? ln_known(0, model.unseen->odds(prediction.p, ln_rest)) : 0;

  Bounds network(model.output, prediction.p);
  using Bound = std::pair<float, uint32_t>;  // with its candidate's place
  std::vector<Bound> bounds(count);
  for (size_t i = 0; i < count; ++i) {
    if (i + kAhead < count) model.output.prefetch(candidates[i + kAhead]);
    const WordId w = candidates[i];
    const float ln = network.of(w);
    const float closed = counted[w] ? ln_closed(ln, model.counts.blend(history, positions, w)) : ln + ln_rest;
    bounds[i] = {kLog10OfE * (closed + shift) + 1e-4f, i};  // with room for rounding
    out[i] = -INFINITY;
  }

  std::priority_queue<float, std::vector<float>, std::greater<>> best;
  const auto may_be_among_best = [&](Bound bound) { return bound.first >= best.top(); };
  const auto score = [&](Bound bound) {
    const uint32_t i = bound.second;
    out[i] = scorer.score(history, prediction, {candidates[i], 0, {}});
    best.push(out[i]);
    if (best.size() > k) best.pop();
  };
  const auto others = bounds.begin() + k;
  std::partial_sort(bounds.begin(), others, bounds.end(), std::greater<>{});
  std::for_each(bounds.begin(), others, score);
  const auto hopeless = std::partition(others, bounds.end(), may_be_among_best);  // leaves few to be sorted
  std::sort(others, hopeless, std::greater<>{});
  for (auto next = others; next != hopeless && may_be_among_best(*next); ++next) score(*next);
}

}  // namespace morphlm
