// From the predicted vector p to a distribution over the words. Immutable.
//
// An output layer is a tree. Its leaves are the words, each other node is a softmax over its children, and P(w | h) is
// the product of the choices on the path to w. Scoring, whole distributions, drawing and export only walk that tree.
#pragma once

#include <memory>
#include <vector>

#include "core/file/model_file.h"
#include "core/kernels/kernels.h"
#include "core/neural/word.h"

namespace morphlm {

// The nodes are numbered from the root, each before its children.
using SoftmaxId = uint32_t;
constexpr SoftmaxId kRoot = 0;

// A node. Its children are some consecutive words, and then some consecutive nodes. Word ids ascend in that order.
struct Softmax {
  Affine logits;                // a row for each child
  WordId first_word, end_word;  // the range of all words below it
  uint32_t words;               // how many of them are its own children
  SoftmaxId first_node;

  size_t nodes() const { return logits.count - words; }

  // A lone word is certain, so its logit and its log Z need not be computed.
  bool has_choice() const { return logits.count > 1 || words == 0; }
};

// The choices that lead from the root to a word.
struct Path {
  static constexpr size_t kLongest = 8;

  struct Step {
    SoftmaxId node;
    uint32_t child;  // a row of the node's logits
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

  // Starts the loads that `path` and the word's own logit will wait for.
  virtual void prefetch(WordId w) const = 0;

  const Softmax& operator[](SoftmaxId node) const { return nodes_[node]; }
  size_t size() const { return nodes_.size(); }

 protected:
  std::vector<Softmax> nodes_;
};

// The layer whose sections the file has. Throws FileError.
std::unique_ptr<const OutputLayer> read_output_layer(const ModelFile& file);

}  // namespace morphlm
