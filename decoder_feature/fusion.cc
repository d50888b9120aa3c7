// The part of the C interface that is for searches over pieces or letters.
#include <cmath>
#include <stdexcept>

#include "core/search/words/default_weight.h"
#include "core/search/words/lone_beams.h"
#include "interface.h"
#include "unicode.h"

struct morphlm_fusion {
  // A served model may have been replaced since the last text.
  morphlm::WordScores& scores_for(size_t written) {
    if (written) return *scores;
    const morphlm::SharedModel model = sources->language_model();
    if (scores && scores->tables().model == model) return *scores;
    const auto respell = [settings = model->text()](std::string_view text) { return morphlm::respell(text, settings); };
    const auto tables = std::make_shared<morphlm::WordTables>(model, pieces, morphlm::TextRules{respell, nullptr});
    scores = std::make_unique<morphlm::WordScores>(tables, morphlm::WordScores::Options{-morphlm::kUnseenPenalty / M_LN10});
    return *scores;
  }

  std::shared_ptr<morphlm::ScoreSources> sources;
  morphlm::Pieces pieces;
  std::unique_ptr<morphlm::WordScores> scores;
  double default_weight;
  morphlm::LoneBeams beams;
};

constexpr size_t kMostPieces = 1 << 24;

morphlm_fusion* morphlm_open_fusion(morphlm_model* model, const morphlm_spelling* spellings, size_t count, uint32_t end) {
  return morphlm::guarded([&] {
    if (count > kMostPieces || end > kMostPieces) throw std::invalid_argument("a decoder may have at most 16 million pieces");
    auto fusion = std::make_unique<morphlm_fusion>();
    fusion->sources = model->sources;
    for (size_t i = 0; i < count; ++i) fusion->pieces.spellings.emplace_back(std::string_view(spellings[i].bytes, spellings[i].length));
    fusion->pieces.boundaries = {end};
    fusion->default_weight = morphlm::default_weight(fusion->scores_for(0).tables());
    return fusion.release();
  });
}

void morphlm_close_fusion(morphlm_fusion* fusion) { delete fusion; }

morphlm_weights morphlm_default_weights(const morphlm_fusion* fusion) { return {fusion->default_weight, 0, 1}; }

int morphlm_score_pieces(morphlm_fusion* fusion, const uint32_t* written, size_t length, const uint32_t* next, size_t count,
                         morphlm_piece_score* scores) {
  return morphlm::guarded([&] {
    morphlm::WordScores& words = fusion->scores_for(length);
    words.tidy();
    morphlm::Place place;
    for (size_t i = 0; i < length; ++i) place = words.after(place, written[i]);
    std::vector<std::pair<morphlm::Place, morphlm::Piece>> steps;
    for (size_t i = 0; i < count; ++i) steps.emplace_back(place, next[i]);
    words.expect(steps);
    for (size_t i = 0; i < count; ++i) {
      const morphlm::Change change = words.step(place, next[i]);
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
    fusion->beams.fuse(fusion->scores_for(length), {written, written + length}, logits, count, {weight, word_bonus, term_weight, morphlm::kCandidates});
    return 1;
  });
}
