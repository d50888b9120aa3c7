#include "core/neural/tree/softmax_tree.h"

#include <stdexcept>

namespace morphlm {
namespace {

TreeShape read_tree(const ModelFile& file, size_t words) {
  const size_t count = file.count<TreeNode>("tree");
  try {
    return {file.array<TreeNode>("tree", count), count, words};
  } catch (const std::invalid_argument& error) {
    file.damaged(error.what());
  }
}

size_t count_panels(const TreeShape& tree) {
  size_t panels = 0;
  for (const Softmax& softmax : tree.nodes) panels += PanelTable::panels_for(softmax.children);
  return panels;
}

}  // namespace

SoftmaxTree::SoftmaxTree(const ModelFile& file, const Shape& shape) : SoftmaxTree(file, shape, read_tree(file, shape.words)) {}

SoftmaxTree::SoftmaxTree(const ModelFile& file, const Shape& shape, TreeShape tree)
    : OutputLayer(file, shape.words, shape.width), table_(count_panels(tree), shape.width, kSignedZero) {
  nodes_ = std::move(tree.nodes);
  parent_of_word_ = std::move(tree.parent_of_word);
  const auto has_words = [](const Softmax& softmax) { return softmax.words > 0; };
  file.check_references(std::count_if(nodes_.begin(), nodes_.end(), has_words) == shape.parents);
  const Matrix vectors = read_matrix(file, "node_vectors", size(), shape.width);
  const float* const biases = read_numbers(file, "node_biases", size());
  uint32_t next = 0;
  for (SoftmaxId node = 0; node < size(); ++node) {
    const Softmax& softmax = nodes_[node];
    const auto [parent, child] = tree.step_to_node(node);
    places_.push_back({next, softmax.first_word, parent, uint16_t(child), uint16_t(PanelTable::panels_for(softmax.children))});
    table_.set(next * kPanel, r_, b_, softmax.first_word, softmax.words);
    table_.set(next * kPanel + softmax.words, vectors, biases, softmax.first_node, softmax.nodes());
    next += places_.back().panels;
  }
}

Path SoftmaxTree::path(WordId w) const {
  Path path;
  path.length = 0;
  climb(w, [&](SoftmaxId node, uint32_t child) { path.steps[path.length++] = {node, child}; });
  std::reverse(path.steps, path.steps + path.length);
  return path;
}

void SoftmaxTree::logits(SoftmaxId node, size_t count, const Quantised* ps, size_t many, float* out) const {
  const PanelRange range = table_.range(places_[node].first_panel, PanelTable::panels_for(count));
  for (size_t i = 0; i < many; ++i) {
    alignas(64) uint8_t bytes[kMaxWidth];
    alignas(64) float all[kMostChildren];
    byte_kernels().logits(range, as_bytes(ps[i], range.width, bytes), all);
    std::copy_n(all, count, out + i * count);
  }
}

void SoftmaxTree::prefetch(WordId w) const {
  prefetch_parent(w);
  __builtin_prefetch(b_ + w);
  prefetch_rows(r_, w, 1);
}

}  // namespace morphlm
