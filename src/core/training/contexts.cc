#include "core/training/contexts.h"

#include <algorithm>

#include "core/hash.h"
#include "core/kernels.h"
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

// W = [C A], and p = x C + relu(x A + a) U + E(w₋₂, w₋₁). Few units are active at once, so U is taken row by row.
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
        active_(network.batch * units_),
        starts_(network.batch + 1),
        h_(active_.size()) {}

  void predict(const Batch& batch, const float* z, float* p) override {
    for (size_t i = 0; i < batch.size(); ++i, z += span_, p += dim_) {
      int32_t* const active = &active_[starts_[i]];
      float* const h = &h_[starts_[i]];
      const size_t count = kernels().rectify(z + dim_, a_.values, units_, reinterpret_cast<uint32_t*>(active), h);
      starts_[i + 1] = starts_[i] + count;
      kernels_.drop(h, count, mix(~batch.masks, i), net_.hidden_dropout, h);
      kernels_.sum_rows(u_.values, active, h, count, dim_, p);
      kernels_.add(z, 1, dim_, p);
      if (batch.pairs[i] >= 0) kernels_.add(e_.values + batch.pairs[i] * dim_, 1, dim_, p);
    }
  }

  void learn(const Batch& batch, const float* dp, float* z) override {
    u_gradient_.assign(units_ * dim_, 0);
    a_gradient_.assign(units_, 0);
    for (size_t i = 0; i < batch.size(); ++i, z += span_, dp += dim_) {
      std::fill_n(std::copy_n(dp, dim_, z), units_, 0.0f);
      for (size_t at = starts_[i]; at < starts_[i + 1]; ++at) {
        if (h_[at] == 0) continue;  // dropped
        const size_t k = active_[at];
        a_gradient_[k] += z[dim_ + k] = kernels_.dot(dp, u_.values + k * dim_, dim_) / (1 - net_.hidden_dropout);
        kernels_.add(dp, h_[at], dim_, &u_gradient_[k * dim_]);
      }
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
  std::vector<int32_t> active_;  // token i's units are from starts_[i]
  std::vector<size_t> starts_;
  Buffer h_, u_gradient_, a_gradient_;  // h is relu(x A + a) of each active unit, after dropout
};

}  // namespace

std::unique_ptr<Context> make_context(const Network& network) {
  if (network.weights.count("hidden_outputs")) return std::make_unique<Deep>(network);
  return std::make_unique<Linear>(network);
}

}  // namespace morphlm
