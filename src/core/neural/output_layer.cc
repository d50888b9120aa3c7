#include "core/neural/output_layer.h"

#include "core/file/tables.h"
#include "core/kernels/panels.h"
#include "core/kernels/prefetch.h"
#include "core/neural/model.h"

namespace morphlm {
namespace {

// The paper's layer. The root is a softmax of p·s_c + t_c over the classes, and node c + 1 is one of p·r̃(w) + b_w over
// the words of class c.
class ClassSoftmax final : public OutputLayer {
 public:
  ClassSoftmax(const ModelFile& file, size_t width, uint32_t words, uint32_t classes)
      : starts_(file.array<WordId>("class_starts", classes + 1)),
        class_of_(file.array<uint32_t>("class_of", words)),
        r_(read_matrix(file, "output_vectors", words, width)),
        b_(read_numbers(file, "output_biases", words)),
        class_logits_(read_matrix(file, "class_vectors", classes, width), read_numbers(file, "class_biases", classes), classes) {
    file.check_references(starts_[0] == 0 && starts_[classes] == words);
    nodes_.push_back({class_logits_.map, 0, words, 0, kRoot + 1});
    for (uint32_t c = 0; c < classes; ++c) {
      const WordId first = starts_[c], end = starts_[c + 1];
      file.check_references(first < end && end <= words);
      file.check_references(std::count(class_of_ + first, class_of_ + end, c) == end - first);
      nodes_.push_back({{&r_, b_, first, end - first}, first, end, end - first, 0});
    }
  }

  Path path(WordId w) const override {
    const uint32_t c = class_of_[w];
    Path path;
    path.length = 2;
    path.steps[0] = {kRoot, c};
    path.steps[1] = {c + 1, w - starts_[c]};
    return path;
  }

  SoftmaxId parent(WordId w) const override { return class_of_[w] + 1; }

  void prefetch(WordId w) const override {
    __builtin_prefetch(class_of_ + w);
    __builtin_prefetch(b_ + w);
    prefetch_rows(r_, w, 1);
  }

 private:
  const WordId* const starts_;  // class c has the words from starts_[c] up to starts_[c + 1]
  const uint32_t* const class_of_;
  const Matrix r_;
  const float* const b_;
  const Panels class_logits_;
};

}  // namespace

std::unique_ptr<const OutputLayer> read_output_layer(const ModelFile& file) {
  const Shape shape = Shape::read(file);
  return std::make_unique<ClassSoftmax>(file, shape.width, shape.words, shape.parents);
}

}  // namespace morphlm
