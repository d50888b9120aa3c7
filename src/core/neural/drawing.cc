#include "core/neural/drawing.h"

#include "core/kernels/random_choice.h"
#include "core/neural/distributions.h"

namespace morphlm {
namespace {

size_t place_by_softmax(const Affine& map, const Quantised& p, double share) {
  std::vector<float> logits(map.count);
  kernels().affine(map, &p, 1, logits.data());
  return place_by_logs(logits, 1, share);
}

}  // namespace

// The terms of core/neural/equation.h are chosen between in turn: unseen or not, counts or network, the class, and the word.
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
  const Quantised p = scorer.context(history, storage).p;
  const double rest = model.counts.blend(history, positions, model.unknown.id).rest;
  if (model.unseen) {
    const double known = 1 / (1 + std::exp(model.unseen->odds(p, std::log(rest))));
    if (uniform() >= known) return model.unknown.id;
  }
  if (double left = uniform() - rest; left >= 0) {
    for (const WordId w : model.counts.followers(history[positions - 1])) {
      left -= model.counts.blend(history, positions, w).counted;
      if (left < 0) return w;
    }
  }
  const ClassId c = place_by_softmax(model.class_logits.map, p, uniform());
  return model.class_starts[c] + place_by_softmax(model.word_logits(c), p, uniform());
}

}  // namespace morphlm
