#include "core/neural/tree/network.h"

#include <numeric>

#include "core/neural/tree/scorer.h"

namespace morphlm {

TreeNetwork::TreeNetwork(const ModelFile& file, const Shape& shape, const Unseen* unseen) : context(file, shape), tree(file, shape) {
  if (!unseen) return;
  const Affine& map = unseen->ending_logits.map;
  endings.emplace(*map.matrix, map.biases, map.count, shape.width, kSignedZero);
  odds_offset = -kSignedZero * std::accumulate(unseen->odds_vector.values, unseen->odds_vector.values + shape.width, 0);
}

// Its normalisers cost too little to be worth skipping.
std::unique_ptr<Scorer> TreeNetwork::new_scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache, bool) const {
  return std::make_unique<TreeScorer>(std::move(model), *this, std::move(cache));
}

}  // namespace morphlm
