// Another model's sources, with a memory of the document. The memory stays in this process, also if the model is served.
#pragma once

#include "core/engine/memory/document.h"
#include "core/search/score_source.h"

namespace morphlm {

class MemorySources : public ScoreSources {
 public:
  explicit MemorySources(std::shared_ptr<ScoreSources> model);

  size_t order() const override { return model_->order(); }
  bool is_distant() const override { return model_->is_distant(); }
  std::shared_ptr<FloatCache> cache() override { return model_->cache(); }
  std::unique_ptr<ScoreSource> current_version() override;

  const std::shared_ptr<Document> document;

 private:
  const std::shared_ptr<ScoreSources> model_;
  DerivedModel<LanguageModel> remembering_;
};

}  // namespace morphlm
