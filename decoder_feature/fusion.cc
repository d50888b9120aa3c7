// The part of the C interface that is for searches over pieces or letters.
#include <cmath>
#include <stdexcept>

#include "core/search/words/default_weight.h"
#include "core/search/words/lone_beams.h"
#include "interface.h"
#include "unicode.h"

struct morphlm_fusion {
  morphlm::WordScores scores;
  double default_weight;
  morphlm::LoneBeams beams = {};
};

namespace {

constexpr size_t kMostPieces = 1 << 24;

std::shared_ptr<const morphlm::WordTables> tables_of(morphlm::SharedModel model, morphlm::Pieces pieces) {
  const auto respell = [settings = model->text()](std::string_view text) { return morphlm::respell(text, settings); };
  return std::make_shared<morphlm::WordTables>(std::move(model), std::move(pieces), morphlm::TextRules{respell, nullptr});
}

}  // namespace

morphlm_fusion* morphlm_open_fusion(morphlm_model* model, const morphlm_spelling* spellings, size_t count, uint32_t end) {
  return morphlm::guarded([&] {
    if (count > kMostPieces || end > kMostPieces) throw std::invalid_argument("a decoder may have at most 16 million pieces");
    morphlm::Pieces pieces;
    for (size_t i = 0; i < count; ++i) pieces.spellings.emplace_back(std::string_view(spellings[i].bytes, spellings[i].length));
    pieces.boundaries = {end};
    const auto tables = tables_of(model->sources->language_model(), std::move(pieces));
    return new morphlm_fusion{{tables, {-morphlm::kUnseenPenalty / M_LN10, true}}, morphlm::default_weight(*tables)};
  });
}

void morphlm_close_fusion(morphlm_fusion* fusion) { delete fusion; }

morphlm_weights morphlm_default_weights(const morphlm_fusion* fusion) { return {fusion->default_weight, 0, 1}; }

int morphlm_score_pieces(morphlm_fusion* fusion, const uint32_t* written, size_t length, const uint32_t* next, size_t count,
                         morphlm_piece_score* scores) {
  return morphlm::guarded([&] {
    fusion->scores.tidy();
    morphlm::Place place;
    for (size_t i = 0; i < length; ++i) place = fusion->scores.after(place, written[i]);
    std::vector<std::pair<morphlm::Place, morphlm::Piece>> steps;
    for (size_t i = 0; i < count; ++i) steps.emplace_back(place, next[i]);
    fusion->scores.expect(steps);
    for (size_t i = 0; i < count; ++i) {
      const morphlm::Change change = fusion->scores.step(place, next[i]);
      scores[i] = {change.log10, change.term_bonus, change.words};
    }
    return 1;
  });
}

int morphlm_fuse(morphlm_fusion* fusion, const morphlm_weights* weights, const uint32_t* written, size_t length, float* logits,
                 size_t count) {
  return morphlm::guarded([&] {
    const auto [weight, word_bonus, term_weight] = *weights;
    if (!(weight >= 0 && term_weight >= 0 && std::isfinite(weight + term_weight + word_bonus))) {
      throw std::invalid_argument("the weights must be finite, and only the word bonus may be below 0");
    }
    fusion->beams.fuse(fusion->scores, {written, written + length}, logits, count, {weight, word_bonus, term_weight, morphlm::kCandidates});
    return 1;
  });
}
