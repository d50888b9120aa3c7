#include "core/training/contexts.h"

#include <algorithm>

#include "core/file/hash.h"
#include "core/kernels/kernels.h"
#include "core/training/buffer.h"
#include "core/training/row_table.h"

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
        h_(active_.size()),
        dh_(units_),
        pair_(dim_) {}

  void predict(const Batch& batch, const float* z, float* p) override {
    for (size_t i = 0; i < batch.size(); ++i, z += span_, p += dim_) {
      int32_t* const active = &active_[starts_[i]];
      float* const h = &h_[starts_[i]];
      const size_t count = kernels().rectify(z + dim_, a_.values, units_, reinterpret_cast<uint32_t*>(active), h);
      starts_[i + 1] = starts_[i] + count;
      if (net_.hidden_dropout) kernels_.drop(h, count, mix(~batch.masks, i), net_.hidden_dropout, h);
      kernels_.sum_rows(u_.values, active, h, count, dim_, p);
      kernels_.add(z, 1, dim_, p);
      prefetch_pair(batch, i + 2);
      if (const float one = 1; batch.pairs[i] >= 0) {
        e_.sum(&batch.pairs[i], &one, 1, pair_.data());
        kernels_.add(pair_.data(), 1, dim_, p);
      }
    }
  }

  void learn(const Batch& batch, const float* dp, float* z) override {
    u_gradient_.assign(units_ * dim_, 0);
    a_gradient_.assign(units_, 0);
    const float undropped = 1 / (1 - net_.hidden_dropout);
    for (size_t i = 0; i < batch.size(); ++i, z += span_, dp += dim_) {
      std::fill_n(std::copy_n(dp, dim_, z), units_, 0.0f);
      const size_t first = starts_[i], count = starts_[i + 1] - first;
      kernels_.sum_rows_back(u_.values, &active_[first], &h_[first], count, dim_, dp, dh_.data(), u_gradient_.data());
      for (size_t n = 0; n < count; ++n) {
        const size_t k = active_[first + n];
        a_gradient_[k] += z[dim_ + k] = dh_[n] * (h_[first + n] == 0 ? 0 : undropped);
      }
      prefetch_pair(batch, i + 2);
      if (batch.pairs[i] >= 0) e_.step(batch.pairs[i], dp, net_.rate_of(e_.parameter()));
    }
    net_.step(u_, u_gradient_.data());
    net_.step(a_, a_gradient_.data());
  }

 private:
  void prefetch_pair(const Batch& batch, size_t i) const {
    if (i >= batch.size() || batch.pairs[i] < 0) return;
    e_.prefetch(batch.pairs[i]);
    __builtin_prefetch(e_.parameter().squares + batch.pairs[i]);
  }

  const Network& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter a_, u_;
  const RowTable e_;
  const size_t dim_, units_, span_;
  std::vector<int32_t> active_;  // token i's units are from starts_[i]
  std::vector<size_t> starts_;
  Buffer h_, dh_, pair_, u_gradient_, a_gradient_;  // h is relu(x A + a) of each active unit, after dropout
};

}  // namespace

std::unique_ptr<Context> make_context(const Network& network) {
  if (network.weights.count("hidden_outputs")) return std::make_unique<Deep>(network);
  return std::make_unique<Linear>(network);
}

}  // namespace morphlm
