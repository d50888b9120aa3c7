#include "core/neural/model.h"

#include "core/neural/equation.h"
#include "core/file/packed/unpack.h"
#include "core/file/tables.h"

namespace morphlm {

Shape Shape::read(const ModelFile& file) {
  const Shape shape = *file.array<Shape>("shape", 1);
  if (shape.order < 2 || shape.order > kMaxOrder || !shape.width || shape.width % kWidthStep || shape.width > kMaxWidth ||
      shape.words >= Word::kUnseen - 1 || shape.factors >= StringIndex::kAbsent || !shape.classes ||
      shape.classes > shape.words || !sane(shape.unseen_log10)) {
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
      counts(file, shape.words + 1, unknown.id),
      unseen(Unseen::read(file, shape.width)),
      class_starts(file.array<uint32_t>("class_starts", shape.classes + 1)),
      class_of(file.array<ClassId>("class_of", shape.words)),
      unigrams(read_numbers(file, "unigrams", shape.words)),
      class_vectors(matrix("class_vectors", shape.classes)),
      class_biases(read_numbers(file, "class_biases", shape.classes)),
      output_vectors(matrix("output_vectors", shape.words)),
      output_biases(read_numbers(file, "output_biases", shape.words)),
      context_vectors(matrix("context_vectors", shape.words + 1)),
      context_factors(matrix("context_factors", shape.factors)),
      transforms(matrix("transforms", (shape.order - 1) * network->span)),
      projected_row(file.array<uint32_t>("projected_row", shape.words + 1)),
      projected(read_matrix(file, "projected", size_t{shape.projected_words} * (shape.order - 1), network->span)),
      class_logits(class_vectors, class_biases, shape.classes),
      projection(transforms, nullptr, (shape.order - 1) * network->span) {
  check_references();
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

Matrix Model::matrix(const std::string& name, size_t rows) const {
  return read_matrix(file, name, rows, shape.width);
}

// Checksums catch accidents. This keeps a file that was written wrongly from leading the scorer out of bounds.
void Model::check_references() const {
  bool sound = begin.id == shape.words && !is_oov(end) && !is_oov(unknown);
  sound = sound && class_starts[0] == 0 && class_starts[shape.classes] == shape.words;
  for (ClassId c = 0; sound && c < shape.classes; ++c) {
    sound = class_starts[c] < class_starts[c + 1] && class_starts[c + 1] <= shape.words;
    for (WordId w = class_starts[c]; sound && w < class_starts[c + 1]; ++w) sound = class_of[w] == c;
  }
  for (WordId w = 0; sound && w <= shape.words; ++w) {
    sound = projected_row[w] < shape.projected_words || projected_row[w] == kNotProjected;
  }
  if (!sound) file.damaged("its tables contradict each other");
}

}  // namespace morphlm
