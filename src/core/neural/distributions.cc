#include "core/neural/distributions.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "core/neural/equation.h"
#include "core/kernels/prefetch.h"

namespace morphlm {
namespace {

constexpr size_t kHistoriesAtOnce = 18;
constexpr size_t kLeadingWords = 16;  // of a class, whose words are sorted by frequency
constexpr size_t kAhead = 8;          // candidates between a prefetch and its use

// ln P(c | h) of every class.
void score_classes(Scorer& scorer, const Scorer::Context& context, std::vector<float>& out) {
  const Model& model = scorer.model();
  out.resize(model.shape.classes);
  kernels().affine(model.class_logits.map, &context.p, 1, out.data());
  const float log_z = scorer.normalises() ? kernels().log_sum_exp(out.data(), out.size()) : 0;
  for (float& logit : out) logit -= log_z;
}

// Turns the words' logits into their scores.
void finish_row(Scorer& scorer, const Word* history, const Scorer::Context& context, float* row) {
  const Model& model = scorer.model();
  const size_t positions = model.shape.order - 1;
  std::vector<float> of_classes;
  score_classes(scorer, context, of_classes);
  for (ClassId c = 0; c < model.shape.classes; ++c) {
    float *const first = row + model.class_starts[c], *const last = row + model.class_starts[c + 1];
    const float log_z = last - first == 1 ? *first : scorer.normalises() ? kernels().log_sum_exp(first, last - first) : 0;
    for (float* logit = first; logit != last; ++logit) *logit += of_classes[c] - log_z;
  }
  const float ln_rest = std::log(model.counts.blend(history, positions, model.unknown.id).rest);
  for (const WordId w : model.counts.followers(history[positions - 1])) {
    row[w] = ln_closed(row[w], model.counts.blend(history, positions, w)) - ln_rest;
  }
  float shift = ln_rest;
  if (model.unseen) {
    const float odds = model.unseen->odds(context.p, ln_rest);
    row[model.unknown.id] = log_add(row[model.unknown.id], odds - ln_rest);
    shift = ln_known(shift, odds);
  }
  for (float *at = row, *last = row + model.shape.words; at != last; ++at) *at = kLog10OfE * (*at + shift);
}

}  // namespace

void score_vocabulary(Scorer& scorer, const Word* histories, size_t count, float* out) {
  const Model& model = scorer.model();
  const size_t positions = model.shape.order - 1, words = model.shape.words, width = model.shape.width;
  std::vector<int16_t> storage(kHistoriesAtOnce * width);
  for (size_t next = 0, many; next < count; next += many) {
    const Word* const first = histories + next * positions;
    float* const rows = out + next * words;
    Scorer::Context contexts[kHistoriesAtOnce];
    Quantised ps[kHistoriesAtOnce];
    for (many = 0; many < std::min(kHistoriesAtOnce, count - next) && !scorer.is_empty(first + many * positions); ++many) {
      ps[many] = (contexts[many] = scorer.context(first + many * positions, &storage[many * width])).p;
    }
    kernels().affine({&model.output_vectors, model.output_biases, 0, words}, ps, many, rows);
    for (size_t i = 0; i < many; ++i) finish_row(scorer, first + i * positions, contexts[i], rows + i * words);
    if (many) continue;
    for (WordId w = 0; w < words; ++w) rows[w] = model.unigram(w == model.unknown.id ? Word{} : Word{w, 0, {}});
    many = 1;
  }
}

// Nearly all of the cost would be log Z(h, c). It is at least what the class's leading words make it, so each candidate
// has a bound, and they are scored in the order of their bounds until no other can be among the best.
void score_likeliest(Scorer& scorer, const Word* history, const WordId* candidates, size_t count, size_t k, float* out) {
  const Model& model = scorer.model();
  if (scorer.is_empty(history) || !scorer.normalises() || count <= k) {
    for (size_t i = 0; i < count; ++i) out[i] = scorer.score(history, {candidates[i], 0, {}});
    return;
  }
  const Kernels& arithmetic = kernels();
  const size_t positions = model.shape.order - 1;
  alignas(64) int16_t storage[kMaxWidth];
  const Scorer::Context context = scorer.context(history, storage);
  std::vector<float> of_classes, least_log_z(model.shape.classes, NAN);
  score_classes(scorer, context, of_classes);
  std::vector<bool> counted(model.shape.words);
  for (const WordId w : model.counts.followers(history[positions - 1])) counted[w] = true;
  const float ln_rest = std::log(model.counts.blend(history, positions, model.unknown.id).rest);
  const float shift = model.unseen ? ln_known(0, model.unseen->odds(context.p, ln_rest)) : 0;

  std::vector<std::pair<float, uint32_t>> bounds(count);
  for (size_t i = 0; i < count; ++i) {
    if (i + kAhead < count) {
      prefetch_rows(model.output_vectors, candidates[i + kAhead], 1);
      __builtin_prefetch(model.output_biases + candidates[i + kAhead]);
      __builtin_prefetch(model.class_of + candidates[i + kAhead]);
    }
    const WordId w = candidates[i];
    const ClassId c = model.class_of[w];
    if (std::isnan(least_log_z[c])) {
      float logits[kLeadingWords];
      const size_t leading = std::min<size_t>(kLeadingWords, model.class_starts[c + 1] - model.class_starts[c]);
      arithmetic.affine({&model.output_vectors, model.output_biases, model.class_starts[c], leading}, &context.p, 1, logits);
      least_log_z[c] = arithmetic.log_sum_exp(logits, leading);
    }
    const float logit = arithmetic.dot(model.output_vectors, w, context.p) + model.output_biases[w];
    const float network = of_classes[c] + std::min(logit - least_log_z[c], 0.0f);
    const float closed = counted[w] ? ln_closed(network, model.counts.blend(history, positions, w)) : network + ln_rest;
    bounds[i] = {kLog10OfE * (closed + shift) + 1e-4f, i};  // with room for rounding
    out[i] = -INFINITY;
  }

  std::priority_queue waiting(std::less<>{}, std::move(bounds));
  std::priority_queue<float, std::vector<float>, std::greater<>> best;
  for (; !waiting.empty() && (best.size() < k || waiting.top().first >= best.top()); waiting.pop()) {
    const uint32_t i = waiting.top().second;
    best.push(out[i] = scorer.score(history, context, {candidates[i], 0, {}}));
    if (best.size() > k) best.pop();
  }
}

}  // namespace morphlm
