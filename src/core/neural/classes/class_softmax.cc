#include "core/neural/classes/class_softmax.h"

namespace morphlm {

ClassSoftmax::ClassSoftmax(const ModelFile& file, const Shape& shape)
    : OutputLayer(file, shape.words, shape.width),
      starts_(file.array<WordId>("class_starts", shape.parents + 1)),
      class_of_(file.array<uint32_t>("class_of", shape.words)),
      class_logits_(read_matrix(file, "class_vectors", shape.parents, shape.width), read_numbers(file, "class_biases", shape.parents),
                    shape.parents) {
  const uint32_t classes = shape.parents, words = shape.words;
  file.check_references(starts_[0] == 0 && starts_[classes] == words);
  nodes_.push_back({classes, 0, words, 0, kRoot + 1});
  maps_.push_back(class_logits_.map);
  for (uint32_t c = 0; c < classes; ++c) {
    const WordId first = starts_[c], end = starts_[c + 1];
    file.check_references(first < end && end <= words);
    file.check_references(std::count(class_of_ + first, class_of_ + end, c) == end - first);
    nodes_.push_back({end - first, first, end, end - first, 0});
    maps_.push_back({&r_, b_, first, end - first});
  }
}

void ClassSoftmax::logits(SoftmaxId node, size_t count, const Quantised* ps, size_t many, float* out) const {
  Affine map = maps_[node];
  if (count < map.count) map = {map.matrix, map.biases, map.first, count};
  kernels().affine(map, ps, many, out);
}

}  // namespace morphlm
