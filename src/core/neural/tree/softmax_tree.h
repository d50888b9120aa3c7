// An output layer whose softmaxes have at most kMostChildren children. Those of a node lie together, in one or two panels.
#pragma once

#include "core/kernels/bytes/panel_table.h"
#include "core/kernels/prefetch.h"
#include "core/neural/network.h"
#include "core/neural/tree/shape.h"

namespace morphlm {

// A tree's p has seven bits. The rest of the core takes it as a Quantised, and these go from one form to the other.
inline Quantised as_quantised(Bytes p, size_t width, int16_t* storage) {
  for (size_t k = 0; k < width; ++k) storage[k] = p.values[k] - kSignedZero;
  return {storage, p.scale};
}
inline Bytes as_bytes(Quantised p, size_t width, uint8_t* __restrict storage) {
  for (size_t k = 0; k < (width & ~(kWidthStep - 1)); ++k) storage[k] = p.values[k] + kSignedZero;
  return {storage, p.scale};
}

class SoftmaxTree final : public OutputLayer {
 public:
  SoftmaxTree(const ModelFile& file, const Shape& shape);  // throws FileError

  // Calls `visit(node, child)` with each choice on the way to w, from the last to the first.
  template <class Visit>
  void climb(WordId w, Visit visit) const {
    SoftmaxId node = parent_of_word_[w];
    for (uint32_t child = w - places_[node].first_word;; child = places_[node].child, node = places_[node].parent) {
      visit(node, child);
      if (node == kRoot) return;
    }
  }

  PanelRange panels(SoftmaxId node) const { return table_.range(places_[node].first_panel, places_[node].panels); }
  void prefetch_parent(WordId w) const { __builtin_prefetch(&parent_of_word_[w]); }

  Path path(WordId w) const override;
  SoftmaxId parent(WordId w) const override { return parent_of_word_[w]; }
  void logits(SoftmaxId node, size_t count, const Quantised* ps, size_t many, float* out) const override;
  void prefetch_node(SoftmaxId node) const override { prefetch_bytes(panels(node).first, places_[node].panels * table_.panel_bytes()); }
  void prefetch(WordId w) const override;

 private:
  // All that scoring reads of a node.
  struct Place {
    uint32_t first_panel;
    WordId first_word;
    SoftmaxId parent;
    uint16_t child, panels;  // which of its parent's children it is, and how many panels its own fill
  };

  SoftmaxTree(const ModelFile& file, const Shape& shape, TreeShape tree);

  std::vector<SoftmaxId> parent_of_word_;
  std::vector<Place> places_;
  PanelTable table_;
};

}  // namespace morphlm
