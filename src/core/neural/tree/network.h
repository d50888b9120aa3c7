// The Network of a model with a tree of softmaxes. It works in bytes from the tables to the logits.
#pragma once

#include "core/neural/tree/context_tables.h"
#include "core/neural/tree/softmax_tree.h"
#include "core/neural/unseen/unseen.h"

namespace morphlm {

class TreeNetwork final : public Network {
 public:
  // `unseen` is null if the vocabulary is closed. Throws FileError.
  TreeNetwork(const ModelFile& file, const Shape& shape, const Unseen* unseen);

  const OutputLayer& output() const override { return tree; }
  std::unique_ptr<Scorer> new_scorer(std::shared_ptr<const Model> model, std::shared_ptr<FloatCache> cache,
                                     bool normalise) const override;

  const ContextTables context;
  const SoftmaxTree tree;
  std::optional<PanelTable> endings;  // Unseen's softmax over them
  int32_t odds_offset = 0;            // -kSignedZero times the sum of Unseen's vector for the odds
};

}  // namespace morphlm
