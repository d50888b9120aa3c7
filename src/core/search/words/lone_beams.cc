#include "core/search/words/lone_beams.h"

#include <cmath>

#include "core/kernels/kernels.h"

namespace morphlm {
namespace {

// whisper.cpp draws a beam's pieces at random, so a beam that paid more at once might get no real one.
constexpr double kMostPayment = 0.5, kLeastPayment = 0.05;
constexpr float kUnlikelyPiece = -12, kThickestSpread = -11;  // log probabilities. So among letters nothing is paid.

}  // namespace

LoneBeams::Beam LoneBeams::beam_of(const Cut& written) {
  if (written.empty()) this_step_.clear();
  if (written.empty() || written.size() != length_) {
    length_ = written.size();
    last_step_.swap(this_step_);
    this_step_.clear();
  }
  const auto parent = written.empty() ? last_step_.end() : last_step_.find({written.begin(), written.end() - 1});
  if (parent == last_step_.end()) return {};
  const auto is_worse = [](const auto& a, const auto& b) { return a.second.score - a.second.debt < b.second.score - b.second.debt; };
  const Beam &best = std::max_element(last_step_.begin(), last_step_.end(), is_worse)->second, &own = parent->second;
  const auto piece = own.next.find(written.back());
  return {own.score + (piece == own.next.end() ? kUnlikelyPiece : piece->second), own.debt - best.debt, {}};
}

void LoneBeams::fuse(WordScores& scores, const Cut& written, float* logits, size_t pieces, const FusionWeights& weights) {
  Beam beam = beam_of(written);
  const BeamFusion::Owed owed = BeamFusion::fuse_alone(scores, written, beam.score, logits, pieces, weights);
  // Even the best beam pays for a loop, and at once: the search ends by comparing mean scores, which a cheap loop would raise.
  const double due = std::min({std::max(beam.debt, 0.0) + owed.loop_cost, kMostPayment, pieces * std::exp(double{kThickestSpread})});
  const double payment = due < kLeastPayment ? 0 : due;
  beam.debt += owed.loop_cost - owed.gain - payment;

  std::vector<float> finite(pieces);
  std::transform(logits, logits + pieces, finite.begin(), [](float logit) { return logit > -1e30f ? logit : -1e30f; });
  const float ln_sum = kernels().log_sum_exp(finite.data(), pieces) + payment;
  const WordTables& tables = scores.tables();
  std::vector<Piece> unlikely;
  for (Piece piece = 0; piece < pieces; ++piece) {
    if (logits[piece] - ln_sum > kUnlikelyPiece) beam.next[piece] = logits[piece] - ln_sum;
    else if (payment > 0 && logits[piece] > -INFINITY && tables.is_text(piece)) unlikely.push_back(piece);
  }
  const float share = ln_sum + std::log(-std::expm1(-payment) / unlikely.size());
  for (const Piece piece : unlikely) logits[piece] = std::max(logits[piece], share);
  this_step_[written] = std::move(beam);
}

}  // namespace morphlm
