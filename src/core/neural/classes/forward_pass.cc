#include "core/neural/classes/forward_pass.h"

#include "core/kernels/prefetch.h"
#include "core/neural/forward_pass.h"

namespace morphlm {
namespace {

float logit(const Affine& map, size_t row, Quantised p) {
  return kernels().dot(*map.matrix, map.first + row, p) + map.biases[map.first + row];
}

}  // namespace

// A known word's sum is in the file. An unseen word with no factor that counts in a context is taken for <unk>.
Quantised context_vector(const Model& model, const ClassNetwork& network, const Word& word, std::vector<uint32_t>& factors, int16_t* storage) {
  const size_t width = model.shape.width;
  if (word.id == Word::kUnseen) {
    const float weight = model.factors.find(word.spelling, factors);
    for (const uint32_t f : factors) prefetch_rows(network.context_factors, f, 1);
    float weights[Factors::kMostInAWord];
    std::fill_n(weights, factors.size(), weight);
    alignas(64) float q[kMaxWidth];
    std::fill_n(q, width, 0.0f);
    kernels().add_rows(network.context_factors, factors.data(), weights, factors.size(), q);
    if (std::any_of(q, q + width, [](float x) { return x != 0; })) return kernels().quantise(q, width, storage);
  }
  const WordId w = word.id == Word::kUnseen ? model.unknown.id : word.id;
  const int8_t* const bytes = network.context_vectors.values + w * width;
  std::transform(bytes, bytes + width, storage, [](int8_t x) { return x * 128; });
  return {storage, network.context_vectors.scales[w] / 128};
}

// z = Σ_j q̃(w_j) W_j. The file has those products for the frequent words, and `projections` makes the others.
Quantised predict(const Model& model, const ClassNetwork& network, ProjectionCache& projections, const Word* history, int16_t* storage) {
  const size_t positions = model.shape.order - 1, span = network.context->span;
  alignas(64) float z[kMaxWidth + kMaxHidden];
  std::fill_n(z, span, 0.0f);
  uint32_t rows[kMaxOrder];
  float ones[kMaxOrder];
  size_t stored = 0;
  for (size_t j = 0; j < positions; ++j) {
    const Word& word = history[j];
    if (network.is_projected(word)) {
      rows[stored] = network.projected_row[word.id] * positions + j;
      ones[stored] = 1;
      ++stored;
    } else if (word.id != Word::kNone) {
      kernels().add(projections.of(word) + j * span, span, z);
    }
  }
  kernels().add_rows(network.projected, rows, ones, stored, z);

  const WordId older = positions > 1 ? history[positions - 2].id : Word::kNone;
  network.context->predict(older, history[positions - 1].id, z);
  return kernels().quantise(z, model.shape.width, storage);
}

Terms unnormalised_terms(const Model& model, const ClassSoftmax& output, const Word* history, Quantised p, WordId w, const Path& path) {
  Terms terms;
  for (const Path::Step step : path) {
    if (output[step.node].has_choice()) terms.network += logit(output.map_of(step.node), step.child, p);
  }
  terms.blend = model.counts.blend(history, model.shape.order - 1, w);
  return terms;
}

float log10_of(const Model& model, const Terms& terms, Quantised p, const Word& word) {
  const float closed = ln_closed(terms.network, terms.blend);
  if (!model.unseen) return kLog10OfE * closed + model.share_of_target(word);
  const float odds = model.unseen->odds(p, std::log(static_cast<float>(terms.blend.rest)));
  if (!model.is_oov(word)) return kLog10OfE * ln_known(closed, odds) + model.share_of_target(word);
  if (!model.is_spelt(word)) return kLog10OfE * ln_novelty(closed, odds);
  const Spelling spelling = model.unseen->spell(word.spelling);
  const float ending = logit(model.unseen->ending_logits.map, spelling.ending, p) + terms.ending_shift;
  return kLog10OfE * (ln_novelty(closed, odds) + ending + spelling.ln);
}

}  // namespace morphlm
