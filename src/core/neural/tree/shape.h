// Which words and nodes are the children of each node, in a tree of softmaxes. Scoring and training share it. Immutable.
#pragma once

#include <vector>

#include "core/neural/output_layer.h"

namespace morphlm {

constexpr size_t kMostChildren = 32;

// An entry of the section "tree". Nodes come level by level, and words are numbered depth first.
struct TreeNode {
  enum Kind : uint8_t { kClasses, kClass, kGroup };  // what it stands for; a group is some of the words of a class

  uint8_t words, nodes;  // how many of its children are of each sort
  Kind kind;
};

class TreeShape {
 public:
  // Throws std::invalid_argument unless the nodes make one tree of so many words.
  TreeShape(const TreeNode* listed, size_t count, size_t words);

  // The last choice on the way to a word, or to a node below the root.
  Path::Step step_to_word(WordId w) const {
    const SoftmaxId parent = parent_of_word[w];
    return {parent, w - nodes[parent].first_word};
  }
  Path::Step step_to_node(SoftmaxId node) const { return steps_[node]; }

  std::vector<Softmax> nodes;
  std::vector<SoftmaxId> parent_of_word;

 private:
  std::vector<Path::Step> steps_;
};

}  // namespace morphlm
