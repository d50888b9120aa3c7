// From the predicted vector p to a distribution over the words. Immutable.
//
// An output layer is a tree. Its leaves are the words, each other node is a softmax over its children, and P(w | h) is
// the product of the choices on the path to w. Scoring, whole distributions, drawing and export only walk that tree.
#pragma once

#include <vector>

#include "core/file/tables.h"
#include "core/neural/word.h"

namespace morphlm {

// The nodes are numbered from the root, each before its children.
using SoftmaxId = uint32_t;
constexpr SoftmaxId kRoot = 0;

// A node. Its children are some consecutive words, and then some consecutive nodes. Word ids ascend in that order.
struct Softmax {
  uint32_t children;
  WordId first_word, end_word;  // the range of all words below it
  uint32_t words;               // how many of them are its own children
  SoftmaxId first_node;

  size_t nodes() const { return children - words; }

  // A lone word is certain, so its logit and its log Z need not be computed.
  bool has_choice() const { return children > 1 || words == 0; }
};

// The choices that lead from the root to a word.
struct Path {
  static constexpr size_t kLongest = 16;

  struct Step {
    SoftmaxId node;
    uint32_t child;
  };

  size_t length;
  Step steps[kLongest];

  const Step* begin() const { return steps; }
  const Step* end() const { return steps + length; }
};

class OutputLayer {
 public:
  virtual ~OutputLayer() = default;

  virtual Path path(WordId w) const = 0;
  virtual SoftmaxId parent(WordId w) const = 0;  // the last node of that path

  // For each of up to kMostOperands vectors p, a row of `out` with the logits of the node's first `count` children.
  virtual void logits(SoftmaxId node, size_t count, const Quantised* ps, size_t many, float* out) const = 0;

  // That of a word, in its parent's softmax.
  float logit(WordId w, Quantised p) const { return kernels().dot(r_, w, p) + b_[w]; }

  // Start the loads that `logits`, and that `parent` and `logit`, will wait for.
  virtual void prefetch_node(SoftmaxId node) const = 0;
  virtual void prefetch(WordId w) const = 0;

  const Softmax& operator[](SoftmaxId node) const { return nodes_[node]; }
  size_t size() const { return nodes_.size(); }

 protected:
  OutputLayer(const ModelFile& file, size_t words, size_t width)
      : r_(read_matrix(file, "output_vectors", words, width)), b_(read_numbers(file, "output_biases", words)) {}

  const Matrix r_;
  const float* const b_;
  std::vector<Softmax> nodes_;
};

}  // namespace morphlm
