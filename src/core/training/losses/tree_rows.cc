#include "core/training/losses/tree_rows.h"

#include <algorithm>

namespace morphlm {

TreeRows::TreeRows(const TrainableNetwork& network)
    : shape(reinterpret_cast<const TreeNode*>(network.bytes.at("tree")), network.weights.at("node_biases").rows, network.words),
      net_(network) {
  size_t rows = 0;
  for (const Softmax& softmax : shape.nodes) {
    first_rows_.push_back(rows);
    rows += softmax.children;
  }
}

void TreeRows::copy_biases(SoftmaxId node, float* out) const {
  const Softmax& softmax = shape.nodes[node];
  std::copy_n(word_weights_.biases() + softmax.first_word, softmax.words, out);
  std::copy_n(node_biases_.values + softmax.first_node, softmax.nodes(), out + softmax.words);
}

// Nothing waits at the root, which belongs to no one worker.
void TreeRows::count_tokens(SoftmaxId node, size_t tokens) {
  waiting_tokens_[node] += tokens;
  if (node == kRoot || waiting_tokens_[node] >= accumulation_ * shape.nodes[node].words) step(node);
}

void TreeRows::step_all() {
  const auto is_set = [](float gradient) { return gradient != 0; };
  for (const SoftmaxId node : own_nodes()) {
    const float* const of_mean = mean_gradients_ + node * dim_;
    if (waiting_tokens_[node] || std::any_of(of_mean, of_mean + dim_, is_set)) step(node);
  }
  step_words();
}

// A group's mean needs those of the groups below it, which have higher numbers.
void TreeRows::compose_all() {
  std::vector<SoftmaxId> nodes = own_nodes();
  std::reverse(nodes.begin(), nodes.end());
  for (const SoftmaxId node : nodes) {
    list_words(node);
    if (words_.size() >= kWordsAtOnce) compose_listed();
  }
  compose_listed();
}

// In ascending order. The first worker has the root.
std::vector<SoftmaxId> TreeRows::own_nodes() const {
  std::vector<size_t> owners(shape.nodes.size());
  std::vector<SoftmaxId> own;
  for (SoftmaxId node = 0; node < owners.size(); ++node) {
    const SoftmaxId parent = shape.step_to_node(node).node;
    owners[node] = parent == kRoot ? node % net_.workers : owners[parent];
    if (owners[node] == net_.worker) own.push_back(node);
  }
  return own;
}

// Takes the gradients out of the shared tables. The words' step waits for others, with which they share factors.
void TreeRows::step(SoftmaxId node) {
  const Softmax& softmax = shape.nodes[node];
  float* const of_mean = mean_gradients_ + node * dim_;
  float* const rows = &word_rows_[words_.size() * dim_];
  std::copy_n(vector_gradients(node), softmax.words * dim_, rows);
  std::copy_n(bias_gradients(node), softmax.words, &word_bias_gradients_[words_.size()]);
  if (is_group(node)) {
    for (size_t k = 0; k < softmax.words; ++k) kernels_.add(of_mean, word_shares_[softmax.first_word + k], dim_, rows + k * dim_);
  }
  step_child_nodes(node);

  waiting_tokens_[node] = 0;
  std::fill_n(of_mean, dim_, 0.0f);
  std::fill_n(vector_gradients(node), softmax.children * dim_, 0.0f);
  std::fill_n(bias_gradients(node), softmax.children, 0.0f);
  list_words(node);
  if (words_.size() >= kWordsAtOnce) step_words();
}

void TreeRows::step_child_nodes(SoftmaxId node) {
  const Softmax& softmax = shape.nodes[node];
  const RowTable own_vectors(node_vectors_);
  for (size_t k = 0; k < softmax.nodes(); ++k) {
    const SoftmaxId child = softmax.first_node + k;
    const float* const gradient = vector_gradients(node) + (softmax.words + k) * dim_;
    own_vectors.step(child, gradient, net_.rate_of(node_vectors_));
    copy_to_parent(child);
    if (!is_group(child)) continue;
    float* const of_mean = mean_gradients_ + child * dim_;
    kernels_.add(gradient, 1, dim_, of_mean);
    if (is_group(node)) kernels_.add(mean_gradients_ + node * dim_, node_shares_[child], dim_, of_mean);
  }
  kernels_.step_each(bias_gradients(node) + softmax.words, softmax.nodes(), net_.rate_of(node_biases_),
                     node_biases_.squares + softmax.first_node, node_biases_.values + softmax.first_node);
}

void TreeRows::step_words() {
  word_weights_.step(words_, word_rows_.data(), word_bias_gradients_.data());
  compose_listed();
}

void TreeRows::list_words(SoftmaxId node) {
  const Softmax& softmax = shape.nodes[node];
  nodes_.push_back(node);
  for (size_t k = 0; k < softmax.words; ++k) words_.push_back(softmax.first_word + k);
}

void TreeRows::compose_listed() {
  word_weights_.compose(words_, word_rows_.data());
  const float* rows = word_rows_.data();
  for (const SoftmaxId node : nodes_) {
    const size_t size = shape.nodes[node].words * dim_;
    std::copy_n(rows, size, vectors_ + first_row(node) * dim_);
    rows += size;
    if (node != kRoot) compose_node(node);
  }
  nodes_.clear();
  words_.clear();
}

void TreeRows::compose_node(SoftmaxId node) {
  if (is_group(node)) {
    const Softmax& softmax = shape.nodes[node];
    std::fill(row_.begin(), row_.end(), 0.0f);
    for (size_t k = 0; k < softmax.words; ++k) {
      kernels_.add(vectors(node) + k * dim_, word_shares_[softmax.first_word + k], dim_, row_.data());
    }
    for (SoftmaxId child = softmax.first_node; child < softmax.first_node + softmax.nodes(); ++child) {
      kernels_.add(means_ + child * dim_, node_shares_[child], dim_, row_.data());
    }
    std::copy(row_.begin(), row_.end(), means_ + node * dim_);
  }
  copy_to_parent(node);
}

// Each number is written once, so that other threads never see a part of the sum.
void TreeRows::copy_to_parent(SoftmaxId node) {
  const auto [parent, child] = shape.step_to_node(node);
  const float* const own = node_vectors_.values + node * dim_;
  std::transform(own, own + dim_, means_ + node * dim_, vectors_ + (first_row(parent) + child) * dim_, std::plus<>{});
}

}  // namespace morphlm
