// The part of a model that turns a history into a distribution over the vocabulary. Immutable.
//
// There are two. tree/ has narrow softmaxes and works in bytes. classes/ has the paper's two wide softmaxes, and the
// arithmetic that models of format versions 1 to 3 were stored with.
#pragma once

#include <memory>

#include "core/engine/cache.h"
#include "core/file/hash.h"
#include "core/neural/output_layer.h"

namespace morphlm {

constexpr uint32_t kMaxOrder = 16;
constexpr size_t kMaxHidden = 1024;

// The section "shape".
struct Shape {
  uint32_t order, width;
  uint32_t words;            // those that can be predicted, in the order of the output layer; `<s>` follows them
  uint32_t parents;          // the nodes of the output layer that have words as children
  uint32_t projected_words;  // the frequent ones, whose q̃(w) W_j are kept ready
  uint32_t factors;
  uint32_t self_normalised;
  float unseen_log10;  // log10 of the share of P(<unk>) that a word seen once gets

  static Shape read(const ModelFile& file);  // throws FileError
};

// Both are 0 in a linear network.
struct HiddenShape {
  size_t units, pairs;

  static HiddenShape read(const ModelFile& file, const Shape& shape);  // throws FileError
};

// What the section "pair_index" holds for two words.
inline uint64_t pair_hash(WordId older, WordId last) { return mix(1, uint64_t{older} << 32 | last); }

class Model;
class Scorer;

class Network {
 public:
  virtual ~Network() = default;

  virtual const OutputLayer& output() const = 0;

  // `model` is the one that holds this. Without `normalise`, log Z may be taken to be 0, which suits only a
  // self-normalised model.
  virtual std::unique_ptr<Scorer> new_scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache,
                                             bool normalise) const = 0;
};

}  // namespace morphlm
