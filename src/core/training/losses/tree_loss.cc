// A token w whose history predicts p has the loss
//
//   L = -Σ ln softmax(p·v + b)[the child that leads to w]     over the nodes on the way to w, whose children have v and b
//
// times its token weight. The `error` of a logit is ∂L by that logit: its probability, less 1 for the chosen child. So
// ∂L/∂p = Σ error v, a vector's gradient is error p, and a bias's gradient is the error itself. tree_rows.h passes them on.
#include <algorithm>

#include "core/neural/buckets.h"
#include "core/training/losses/loss.h"
#include "core/training/losses/thin_products.h"
#include "core/training/losses/tree_rows.h"

namespace morphlm {
namespace {

class TreeOfSoftmaxes final : public Loss {
 public:
  explicit TreeOfSoftmaxes(const TrainableNetwork& network) : net_(network) {}

  void begin() override { rows_.compose_all(); }

  void learn(const Predictions& batch, Random&) override {
    std::fill_n(batch.dp, batch.targets.size() * dim_, 0.0f);
    std::fill_n(batch.losses, batch.targets.size(), 0.0f);
    sort_by_node(batch.targets);
    for (SoftmaxId node = 0; node < rows_.shape.nodes.size(); ++node) {
      const Buckets::Bucket choices = choices_by_node_[node];
      const size_t count = choices.end() - choices.begin();
      for (size_t done = 0; done < count; done += kAtOnce) {
        add_gradients(batch, node, choices.begin() + done, std::min(kAtOnce, count - done));
      }
    }
    for (SoftmaxId node = 0; node < rows_.shape.nodes.size(); ++node) {
      const Buckets::Bucket choices = choices_by_node_[node];
      if (choices.begin() != choices.end()) rows_.count_tokens(node, choices.end() - choices.begin());
    }
    rows_.step_words();
  }

  void finish() override { rows_.step_all(); }

 private:
  static constexpr size_t kAtOnce = 48;  // tokens whose p stay in the first-level cache

  // A choice is a token of the batch and a child, as one number.
  void sort_by_node(const std::vector<int32_t>& targets) {
    choices_.clear();
    for (uint32_t i = 0; i < targets.size(); ++i) {
      for (Path::Step step = rows_.shape.step_to_word(targets[i]);; step = rows_.shape.step_to_node(step.node)) {
        choices_.push_back({step.node, uint32_t(i * kMostChildren + step.child)});
        if (step.node == kRoot) break;
      }
    }
    choices_by_node_.fill(choices_, rows_.shape.nodes.size());
  }

  void add_gradients(const Predictions& batch, SoftmaxId node, const uint32_t* choices, size_t count) {
    const size_t children = rows_.shape.nodes[node].children;
    const float* const v = rows_.vectors(node);
    float b[kMostChildren];
    rows_.copy_biases(node, b);
    for (size_t k = 0; k < count; ++k) std::copy_n(batch.p + choices[k] / kMostChildren * dim_, dim_, &p_[k * dim_]);

    float* const errors = errors_.data();  // which are logits at first
    products_.dots(p_.data(), count, v, children, dim_, errors, kMostChildren);
    for (size_t k = 0; k < count; ++k) {
      const size_t i = choices[k] / kMostChildren, chosen = choices[k] % kMostChildren;
      const float weight = token_weights_[batch.targets[i]];
      batch.losses[i] += kernels_.softmax_gradient(errors + k * kMostChildren, b, children, chosen, weight, 0, rows_.bias_gradients(node));
    }

    products_.combine({errors, kMostChildren, 1}, count, v, children, dim_, product_.data());
    for (size_t k = 0; k < count; ++k) kernels_.add(&product_[k * dim_], 1, dim_, batch.dp + choices[k] / kMostChildren * dim_);
    products_.combine({errors, 1, kMostChildren}, children, p_.data(), count, dim_, product_.data());
    kernels_.add(product_.data(), 1, children * dim_, rows_.vector_gradients(node));
  }

  const TrainableNetwork& net_;
  const RowKernels& kernels_ = row_kernels();
  const ThinProducts& products_ = thin_products();
  const float* const token_weights_ = net_.floats.at("token_weights");
  const size_t dim_ = net_.dim;
  TreeRows rows_{net_};
  std::vector<Buckets::Item> choices_;
  Buckets choices_by_node_;
  Buffer p_ = Buffer(kAtOnce * dim_), errors_ = Buffer(kAtOnce * kMostChildren), product_ = Buffer(kAtOnce * dim_);
};

}  // namespace

std::unique_ptr<Loss> make_tree_loss(const TrainableNetwork& network) { return std::make_unique<TreeOfSoftmaxes>(network); }

}  // namespace morphlm
