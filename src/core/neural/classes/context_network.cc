#include "core/neural/classes/context_network.h"

#include "core/kernels/prefetch.h"
#include "core/file/tables.h"

namespace morphlm {
namespace {

// W = [C A], and p = x C + relu(x A + a) U + E(w₋₂, w₋₁).
class Deep final : public ContextNetwork {
 public:
  Deep(const ModelFile& file, size_t width, size_t units, size_t pairs)
      : ContextNetwork(width + units),
        units_(units),
        a_(read_numbers(file, "hidden_biases", units)),
        u_(read_matrix(file, "hidden_outputs", units, width)),
        e_(read_matrix(file, "pair_vectors", pairs, width)),
        pairs_(file, "pair_index", pairs) {}

  void predict(WordId older, WordId last, float* z) const override {
    const uint32_t pair = pairs_.find(pair_hash(older, last));
    if (pair != StringIndex::kAbsent) prefetch_rows(e_, pair, 1);
    uint32_t active[kMaxHidden];
    float h[kMaxHidden];
    const size_t count = kernels().rectify(z + u_.width, a_, units_, active, h);
    kernels().add_rows(u_, active, h, count, z);
    const float one = 1;
    if (pair != StringIndex::kAbsent) kernels().add_rows(e_, &pair, &one, 1, z);
  }

  void prefetch(WordId older, WordId last) const override { pairs_.prefetch(pair_hash(older, last)); }

 private:
  const size_t units_;
  const float* const a_;
  const Matrix u_, e_;
  const StringIndex pairs_;
};

}  // namespace

std::unique_ptr<const ContextNetwork> read_context_network(const ModelFile& file, const Shape& shape) {
  if (!file.has("hidden_biases")) return std::make_unique<ContextNetwork>(shape.width);
  const auto [units, pairs] = HiddenShape::read(file, shape);
  return std::make_unique<Deep>(file, shape.width, units, pairs);
}

}  // namespace morphlm
