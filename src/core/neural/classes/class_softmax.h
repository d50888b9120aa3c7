// The paper's output layer. The root is a softmax of p·s_c + t_c over the classes, and node c + 1 is one of
// p·r̃(w) + b_w over the words of class c.
#pragma once

#include "core/kernels/panels.h"
#include "core/kernels/prefetch.h"
#include "core/neural/network.h"

namespace morphlm {

class ClassSoftmax final : public OutputLayer {
 public:
  ClassSoftmax(const ModelFile& file, const Shape& shape);  // throws FileError

  // From p to the logits of the node's children.
  const Affine& map_of(SoftmaxId node) const { return maps_[node]; }

  Path path(WordId w) const override {
    const uint32_t c = class_of_[w];
    Path path;
    path.length = 2;
    path.steps[0] = {kRoot, c};
    path.steps[1] = {c + 1, w - starts_[c]};
    return path;
  }

  SoftmaxId parent(WordId w) const override { return class_of_[w] + 1; }
  void logits(SoftmaxId node, size_t count, const Quantised* ps, size_t many, float* out) const override;
  void prefetch_node(SoftmaxId node) const override { prefetch_start(maps_[node]); }

  void prefetch(WordId w) const override {
    __builtin_prefetch(class_of_ + w);
    __builtin_prefetch(b_ + w);
    prefetch_rows(r_, w, 1);
  }

 private:
  const WordId* const starts_;  // class c has the words from starts_[c] up to starts_[c + 1]
  const uint32_t* const class_of_;
  const Panels class_logits_;
  std::vector<Affine> maps_;
};

}  // namespace morphlm
