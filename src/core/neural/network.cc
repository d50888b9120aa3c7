#include "core/neural/network.h"

namespace morphlm {

Shape Shape::read(const ModelFile& file) {
  const Shape shape = *file.array<Shape>("shape", 1);
  if (shape.order < 2 || shape.order > kMaxOrder || !shape.width || shape.width % kWidthStep || shape.width > kMaxWidth ||
      shape.words >= Word::kUnseen - 1 || shape.factors >= StringIndex::kAbsent || !shape.parents ||
      shape.parents > shape.words || shape.projected_words > shape.words + 1 || !sane(shape.unseen_log10)) {
    file.damaged("its sizes are impossible");
  }
  return shape;
}

HiddenShape HiddenShape::read(const ModelFile& file, const Shape& shape) {
  const size_t units = file.count<float>("hidden_biases"), pairs = file.count<int8_t>("pair_vectors") / shape.width;
  if (units % kWidthStep || units > kMaxHidden || pairs >= StringIndex::kAbsent) file.damaged("its sizes are impossible");
  return {units, pairs};
}

}  // namespace morphlm
