#include "core/neural/tree/shape.h"

#include <algorithm>
#include <stdexcept>

namespace morphlm {
namespace {

void require(bool sound) {
  if (!sound) throw std::invalid_argument("its softmaxes do not make a tree");
}

}  // namespace

TreeShape::TreeShape(const TreeNode* listed, size_t count, size_t words) : nodes(count), parent_of_word(words), steps_(count) {
  std::vector<uint8_t> depths(count);
  size_t numbered = 1;
  for (SoftmaxId node = 0; node < count; ++node) {
    const TreeNode entry = listed[node];
    const uint32_t children = entry.words + entry.nodes;
    require(node < numbered && numbered + entry.nodes <= count && depths[node] < Path::kLongest);
    require(children > 0 && children <= kMostChildren && entry.kind <= TreeNode::kGroup);
    nodes[node] = {children, 0, 0, entry.words, static_cast<SoftmaxId>(numbered)};
    for (uint32_t child = entry.words; child < children; ++child) {
      steps_[numbered] = {node, child};
      depths[numbered] = depths[node] + 1;
      ++numbered;
    }
  }

  std::vector<size_t> words_below(count);
  for (size_t node = count; node--;) {
    words_below[node] += nodes[node].words;
    if (node != kRoot) words_below[steps_[node].node] += words_below[node];
  }
  require(count > 0 && words_below[kRoot] == words);
  for (SoftmaxId node = 0; node < count; ++node) {
    Softmax& softmax = nodes[node];
    std::fill_n(parent_of_word.begin() + softmax.first_word, softmax.words, node);
    softmax.end_word = softmax.first_word + softmax.words;
    for (SoftmaxId child = softmax.first_node; child < softmax.first_node + softmax.nodes(); ++child) {
      nodes[child].first_word = softmax.end_word;
      softmax.end_word += words_below[child];
    }
  }
}

}  // namespace morphlm
