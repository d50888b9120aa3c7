// The vectors of a tree of softmaxes, ready to be multiplied, and the way from their gradients back to the weights.
//
// A word's vector is r̃, the sum of its factors. A node has one of its own, and a group adds the mean of its words' r̃.
// To step and sum the factors of 32 words costs far more than their softmax does. So a node gathers the gradients of
// several tokens before its children take a step. All threads share what is summed and gathered, without locks.
#pragma once

#include <vector>

#include "core/neural/tree/shape.h"
#include "core/training/losses/output_words.h"

namespace morphlm {

class TreeRows {
 public:
  explicit TreeRows(const TrainableNetwork& network);

  const TreeShape shape;

  // These have a row or a number for each child of the node.
  const float* vectors(SoftmaxId node) const { return vectors_ + first_row(node) * dim_; }
  void copy_biases(SoftmaxId node, float* out) const;
  float* vector_gradients(SoftmaxId node) { return gradients_ + first_row(node) * dim_; }
  float* bias_gradients(SoftmaxId node) { return bias_gradients_ + first_row(node); }

  // Says that the gradients of so many more tokens have been added. If that makes enough, the node's children take
  // their step, at the latest in `step_words`.
  void count_tokens(SoftmaxId node, size_t tokens);
  void step_words();

  // The workers divide these two among them, by the root's children.
  void compose_all();
  void step_all();

 private:
  static constexpr size_t kWordsAtOnce = 256;  // their factors stay in the cache from the step to the new sums

  size_t first_row(SoftmaxId node) const { return first_rows_[node]; }
  bool is_group(SoftmaxId node) const { return listed_[node].kind == TreeNode::kGroup; }
  std::vector<SoftmaxId> own_nodes() const;
  void step(SoftmaxId node);
  void step_child_nodes(SoftmaxId node);
  void list_words(SoftmaxId node);
  void compose_listed();
  void compose_node(SoftmaxId node);
  void copy_to_parent(SoftmaxId node);

  const TrainableNetwork& net_;
  const RowKernels& kernels_ = row_kernels();
  const size_t dim_ = net_.dim;
  const float accumulation_ = net_.recipe.at("accumulation");
  const Parameter node_vectors_ = net_.weights.at("node_vectors"), node_biases_ = net_.weights.at("node_biases");
  OutputWeights word_weights_{net_};

  const TreeNode* const listed_ = reinterpret_cast<const TreeNode*>(net_.bytes.at("tree"));
  const float* const word_shares_ = net_.floats.at("word_shares");  // of the parent's count
  const float* const node_shares_ = net_.floats.at("node_shares");
  std::vector<size_t> first_rows_;

  // Shared. The first three have a row for each child of each node, and the others one for each node.
  float* const vectors_ = net_.floats.at("child_vectors");
  float* const gradients_ = net_.floats.at("child_gradients");
  float* const bias_gradients_ = net_.floats.at("child_bias_gradients");
  float* const means_ = net_.floats.at("group_means");
  float* const mean_gradients_ = net_.floats.at("group_gradients");  // not yet passed on to the group's children
  int32_t* const waiting_tokens_ = net_.ints.at("waiting_tokens");

  // The nodes whose words are about to take a step or be summed, and those words.
  std::vector<SoftmaxId> nodes_;
  std::vector<int32_t> words_;
  Buffer word_rows_ = Buffer((kWordsAtOnce + kMostChildren) * dim_), word_bias_gradients_ = Buffer(kWordsAtOnce + kMostChildren);
  Buffer row_ = Buffer(dim_);
};

}  // namespace morphlm
