// The scoring calls of proto/ for a neural model, from the bytes of a request to those of its answer.
// Whatever is unusual or wrong is declined, so morphlm_server/service.py alone words errors and knows text settings.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/language_model.h"

namespace morphlm {

struct Request {
  std::string_view model, version;
};

struct NgramsRequest : Request {
  static std::optional<NgramsRequest> parse(std::string_view message);

  Runs ngrams;
  bool unk_as_word = false;
};

struct SentencesRequest : Request {
  static std::optional<SentencesRequest> parse(std::string_view message);

  std::vector<std::string_view> sentences, prepared;
  bool no_bos = false, no_eos = false, tokens = false;
  uint32_t text_revision = 0;
};

// One version of a model, for any number of threads.
class Answers {
 public:
  struct Lookups {
    uint64_t hits = 0, misses = 0;
  };

  // A batch of sentences may use all `cores`.
  Answers(SharedModel model, std::string version, size_t cores) : version(std::move(version)), model_(std::move(model)), cores_(cores) {}

  // These write to `out`, and give what they asked of the cache. Nothing, if they decline.
  std::optional<Lookups> answer(const NgramsRequest& request, std::string& out);
  std::optional<Lookups> answer(const SentencesRequest& request, std::string& out);

  const std::string version;

 private:
  const SharedModel model_;
  const size_t cores_;
};

}  // namespace morphlm
