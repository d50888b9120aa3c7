#include "core/neural/model.h"

#include "core/file/packed/unpack.h"
#include "core/file/tables.h"
#include "core/neural/forward_pass.h"

namespace morphlm {

Shape Shape::read(const ModelFile& file) {
  const Shape shape = *file.array<Shape>("shape", 1);
  if (shape.order < 2 || shape.order > kMaxOrder || !shape.width || shape.width % kWidthStep || shape.width > kMaxWidth ||
      shape.words >= Word::kUnseen - 1 || shape.factors >= StringIndex::kAbsent || !shape.parents ||
      shape.parents > shape.words || !sane(shape.unseen_log10)) {
    file.damaged("its sizes are impossible");
  }
  return shape;
}

Model::Model(const std::string& path)
    : file(unpacked(ModelFile(path))),
      shape(Shape::read(file)),
      index(file, "word_index", shape.words + 1),
      begin(word("<s>")),
      end(word("</s>")),
      unknown(word("<unk>")),
      factors(file, shape.factors),
      network(read_context_network(file, shape.width)),
      output(read_output_layer(file)),
      counts(file, shape.words + 1, unknown.id),
      unseen(file.has("speller") ? std::make_unique<Unseen>(file, shape.width) : nullptr),
      unigrams(read_numbers(file, "unigrams", shape.words)),
      context_vectors(read_matrix(file, "context_vectors", shape.words + 1, shape.width)),
      context_factors(read_matrix(file, "context_factors", shape.factors, shape.width)),
      projected_row(file.array<uint32_t>("projected_row", shape.words + 1)),
      projected(read_matrix(file, "projected", size_t{shape.projected_words} * (shape.order - 1), network->span)),
      projection(read_matrix(file, "transforms", (shape.order - 1) * network->span, shape.width), nullptr,
                 (shape.order - 1) * network->span) {
  const auto is_a_row = [&](uint32_t row) { return row < shape.projected_words || row == kNotProjected; };
  file.check_references(std::all_of(projected_row, projected_row + shape.words + 1, is_a_row));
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
