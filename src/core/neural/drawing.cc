#include "core/neural/drawing.h"

#include "core/kernels/random_choice.h"
#include "core/neural/distributions.h"

namespace morphlm {
namespace {

WordId draw_from_network(const OutputLayer& output, Quantised p, Uniform& uniform) {
  for (SoftmaxId node = kRoot;;) {
    const Softmax& softmax = output[node];
    std::vector<float> logits(softmax.children);
    output.logits(node, logits.size(), &p, 1, logits.data());
    const size_t child = place_by_logs(logits, 1, uniform());
    if (child < softmax.words) return softmax.first_word + child;
    node = softmax.first_node + child - softmax.words;
  }
}

}  // namespace

// The terms of forward_pass.h are chosen between in turn: unseen or not, counts or network, and the steps of a path.
WordId draw_word(Scorer& scorer, const Word* history, uint64_t seed) {
  const Model& model = scorer.model();
  Uniform uniform(seed);
  if (scorer.is_empty(history)) {
    std::vector<float> log10(model.shape.words);
    score_vocabulary(scorer, history, 1, log10.data());
    return place_by_logs(log10, M_LN10, uniform());
  }
  const size_t positions = model.shape.order - 1;
  alignas(64) int16_t storage[kMaxWidth];
  const Quantised p = scorer.predict(history, storage).p;
  const double rest = model.rest(history);
  if (model.unseen) {
    const double known = 1 / (1 + std::exp(model.unseen->odds(p, std::log(rest))));
    if (uniform() >= known) return model.unknown.id;
  }
  double left = uniform() - rest;
  if (left >= 0) {
    for (const WordId w : model.counts.followers(history[positions - 1])) {
      left -= model.counts.blend(history, positions, w).counted;
      if (left < 0) return w;
    }
  }
  return draw_from_network(model.output, p, uniform);
}

}  // namespace morphlm
