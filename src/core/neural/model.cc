#include "core/neural/model.h"

#include "core/file/packed/unpack.h"
#include "core/file/tables.h"
#include "core/neural/classes/network.h"
#include "core/neural/forward_pass.h"
#include "core/neural/tree/network.h"

namespace morphlm {
namespace {

std::unique_ptr<const Network> read_network(const ModelFile& file, const Shape& shape, const Unseen* unseen) {
  if (file.has("tree")) return std::make_unique<TreeNetwork>(file, shape, unseen);
  return std::make_unique<ClassNetwork>(file, shape);
}

}  // namespace

Model::Model(const std::string& path)
    : file(unpacked(ModelFile(path))),
      shape(Shape::read(file)),
      index(file, "word_index", shape.words + 1),
      begin(word("<s>")),
      end(word("</s>")),
      unknown(word("<unk>")),
      factors(file, shape.factors),
      counts(file, shape.words + 1, unknown.id),
      unseen(file.has("alphabet") ? std::make_unique<Unseen>(file, shape.width) : nullptr),
      network(read_network(file, shape, unseen.get())),
      output(network->output()),
      unigrams(read_numbers(file, "unigrams", shape.words)) {
  file.check_references(begin.id == shape.words && !is_oov(end) && !is_oov(unknown));
}

float Model::unigram(const Word& word) const {
  const float closed = unigrams[target(word)];
  if (!unseen) return closed + share_of_target(word);
  const float odds = unseen->odds_without_history();
  if (!is_oov(word)) return closed + kLog10OfE * ln_known(0, odds) + share_of_target(word);
  const float novelty = ln_novelty(closed / kLog10OfE, odds);
  if (word.id == Word::kNone) return kLog10OfE * novelty;
  const auto [ln, ending] = unseen->spell(word.spelling);
  return kLog10OfE * (novelty + unseen->ending_shares[ending] + ln);
}

}  // namespace morphlm
