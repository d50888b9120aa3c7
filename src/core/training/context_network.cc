#include "core/training/context_network.h"

#include <algorithm>

#include "core/file/hash.h"
#include "core/kernels/kernels.h"
#include "core/training/buffer.h"
#include "core/training/row_table.h"

namespace morphlm {
namespace {

// W = C, and p = x C.
class Linear final : public TrainableContextNetwork {
 public:
  explicit Linear(const TrainableNetwork& network) : dim_(network.dim) {}

  void predict(const Batch& batch, const float* z, float* p) override { std::copy_n(z, batch.size() * dim_, p); }
  void learn(const Batch& batch, const float* dp, float* z) override { std::copy_n(dp, batch.size() * dim_, z); }

 private:
  const size_t dim_;
};

// W = [C A], and p = x C + relu(x A + a) U + E(w₋₂, w₋₁). Few units are active at once, so U is taken row by row.
class Deep final : public TrainableContextNetwork {
 public:
  explicit Deep(const TrainableNetwork& network) : net_(network) {}

  void predict(const Batch& batch, const float* all_z, float* all_p) override {
    for (size_t i = 0; i < batch.size(); ++i) {
      const float* const z = all_z + i * span_;
      float* const p = all_p + i * dim_;
      int32_t* const active = &active_[starts_[i]];
      float* const h = &h_[starts_[i]];
      const size_t count = kernels().rectify(z + dim_, a_.values, units_, reinterpret_cast<uint32_t*>(active), h);
      starts_[i + 1] = starts_[i] + count;
      if (dropout_) kernels_.drop(h, count, mix(~batch.dropout_seed, i), dropout_, h);
      kernels_.sum_rows(u_.values, dim_, active, h, count, dim_, p);
      kernels_.add(z, 1, dim_, p);
      prefetch_pair(batch, i + 2);
      if (batch.pairs[i] < 0) continue;
      e_.read(batch.pairs[i], pair_.data());
      kernels_.add(pair_.data(), 1, dim_, p);
    }
  }

  void learn(const Batch& batch, const float* all_dp, float* all_z) override {
    u_gradient_.assign(units_ * dim_, 0);
    a_gradient_.assign(units_, 0);
    const float undropped = 1 / (1 - dropout_);
    for (size_t i = 0; i < batch.size(); ++i) {
      const float* const dp = all_dp + i * dim_;
      float* const dz = all_z + i * span_;
      std::copy_n(dp, dim_, dz);
      std::fill_n(dz + dim_, units_, 0.0f);
      const size_t first = starts_[i], count = starts_[i + 1] - first;
      kernels_.sum_rows_back(u_.values, &active_[first], &h_[first], count, dim_, dp, dh_.data(), u_gradient_.data());
      for (size_t n = 0; n < count; ++n) {
        const size_t unit = active_[first + n];
        const float gradient = dh_[n] * (h_[first + n] == 0 ? 0 : undropped);
        dz[dim_ + unit] = gradient;
        a_gradient_[unit] += gradient;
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

  const TrainableNetwork& net_;
  const RowKernels& kernels_ = row_kernels();
  const Parameter a_ = net_.weights.at("hidden_biases"), u_ = net_.weights.at("hidden_outputs");
  const RowTable e_{net_.weights.at("pair_vectors")};
  const float dropout_ = net_.recipe.at("hidden_dropout");
  const size_t dim_ = net_.dim, units_ = u_.rows, span_ = dim_ + units_;
  std::vector<int32_t> active_ = std::vector<int32_t>(net_.batch * units_);  // token i's units are from starts_[i]
  std::vector<size_t> starts_ = std::vector<size_t>(net_.batch + 1);
  Buffer h_ = Buffer(active_.size());  // relu(x A + a) of each active unit, after dropout
  Buffer dh_ = Buffer(units_), pair_ = Buffer(dim_), u_gradient_, a_gradient_;
};

}  // namespace

std::unique_ptr<TrainableContextNetwork> make_context_network(const TrainableNetwork& network) {
  if (network.weights.count("hidden_outputs")) return std::make_unique<Deep>(network);
  return std::make_unique<Linear>(network);
}

}  // namespace morphlm
