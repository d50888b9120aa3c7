#include "core/neural/classes/network.h"

#include "core/neural/classes/scorer.h"

namespace morphlm {

ClassNetwork::ClassNetwork(const ModelFile& file, const Shape& shape)
    : context(read_context_network(file, shape)),
      classes(file, shape),
      context_vectors(read_matrix(file, "context_vectors", shape.words + 1, shape.width)),
      context_factors(read_matrix(file, "context_factors", shape.factors, shape.width)),
      projected_row(file.array<uint32_t>("projected_row", shape.words + 1)),
      projected(read_matrix(file, "projected", size_t{shape.projected_words} * (shape.order - 1), context->span)),
      projection(read_matrix(file, "transforms", (shape.order - 1) * context->span, shape.width), nullptr,
                 (shape.order - 1) * context->span) {
  const auto is_a_row = [&](uint32_t row) { return row < shape.projected_words || row == kNotProjected; };
  file.check_references(std::all_of(projected_row, projected_row + shape.words + 1, is_a_row));
}

std::unique_ptr<Scorer> ClassNetwork::new_scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache,
                                                 bool normalise) const {
  return std::make_unique<ClassScorer>(std::move(model), *this, std::move(cache), normalise);
}

}  // namespace morphlm
