#include "core/training/contexts.h"

#include <algorithm>

#include "core/hash.h"
#include "core/training/buffer.h"
#include "core/training/row_kernels.h"

namespace morphlm {
namespace {

// W = C, and p = x C.
class Linear final : public Context {
 public:
  explicit Linear(const Network& network) : dim_(network.dim) {}

  void predict(const Batch& batch, const float* z, float* p) override { std::copy_n(z, batch.size() * dim_, p); }
  void learn(const Batch& batch, const float* dp, float* z) override { std::copy_n(dp, batch.size() * dim_, z); }

 private:
  const size_t dim_;
};

// W = [C A], and p = x C + relu(x A + a) U + E(w₋₂, w₋₁).
class Deep final : public Context {
 public:
  explicit Deep(const Network& network)
      : net_(network),
        a_(network.weights.at("hidden_biases")),
        u_(network.weights.at("hidden_outputs")),
        e_(network.weights.at("pair_vectors")),
        dim_(network.dim),
        units_(u_.rows),
        span_(dim_ + units_),
        h_(network.batch * units_),
        h_gradients_(h_.size()),
        u_gradient_(units_ * dim_) {}

  void predict(const Batch& batch, const float* z, float* p) override {
    for (size_t i = 0; i < batch.size(); ++i, z += span_) {
      std::copy_n(z, dim_, p + i * dim_);
      kernels_.rectify(z + dim_, a_.values, units_, &h_[i * units_]);
      if (batch.pairs[i] >= 0) kernels_.add(e_.values + batch.pairs[i] * dim_, 1, dim_, p + i * dim_);
    }
    kernels_.drop(h_.data(), batch.size() * units_, mix(batch.masks, -1), net_.hidden_dropout, h_.data());
    net_.multiply(h_.data(), 'N', u_.values, 'N', batch.size(), dim_, units_, 1, p);
  }

  void learn(const Batch& batch, const float* dp, float* z) override {
    net_.multiply(dp, 'N', u_.values, 'T', batch.size(), units_, dim_, 0, h_gradients_.data());
    net_.multiply(h_.data(), 'T', dp, 'N', units_, dim_, batch.size(), 0, u_gradient_.data());
    a_gradient_.assign(units_, 0);
    for (size_t i = 0; i < batch.size(); ++i, z += span_, dp += dim_) {
      std::copy_n(dp, dim_, z);
      kernels_.pass_active(&h_[i * units_], &h_gradients_[i * units_], 1 / (1 - net_.hidden_dropout), units_, z + dim_);
      kernels_.add(z + dim_, 1, units_, a_gradient_.data());
      if (const int32_t pair = batch.pairs[i]; pair >= 0) {
        kernels_.step_row(dp, dim_, net_.rate_of(e_), e_.squares + pair, e_.values + pair * dim_);
      }
    }
    net_.step(u_, u_gradient_.data());
    net_.step(a_, a_gradient_.data());
  }

 private:
  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter a_, u_, e_;
  const size_t dim_, units_, span_;
  Buffer h_, h_gradients_, u_gradient_, a_gradient_;  // h is relu(x A + a), after dropout
};

}  // namespace

std::unique_ptr<Context> make_context(const Network& network) {
  if (network.weights.count("hidden_outputs")) return std::make_unique<Deep>(network);
  return std::make_unique<Linear>(network);
}

}  // namespace morphlm
