#include "core/search/words/beam_fusion.h"

#include <cmath>
#include <map>
#include <set>
#include <stdexcept>

#include "core/kernels/kernels.h"
#include "core/search/words/best_pieces.h"

// The constants were chosen on the validation recordings of benchmarks/whisper.py.
namespace morphlm {
namespace {

constexpr double kImpossible = -1e4;  // in place of minus infinity, which cannot be subtracted

// In nats, before the weight. Beams with equally many pieces have covered unequal parts of the input, and the refund for
// each letter lets them compete.
constexpr double kLetterRefund = 1.8, kWordCost = 2, kEndCost = 2.5;
constexpr int kMostLetters = 5;  // refunded in one piece, or long and common words would take the place of what was said

constexpr double kLoopCost = 1;  // for each repeat after the free ones, whatever the weight: people do repeat themselves
constexpr int kFreeRepeats = 3;
constexpr size_t kRecentPairs = 8, kMostRepeated = 4;

constexpr size_t kTermCandidates = 8;

// By how much some additions raise the logarithm of a sum.
class LogMean {
 public:
  void add(double ln_weight, double added) {
    before_ = ln_sum(before_, ln_weight);
    after_ = ln_sum(after_, ln_weight + added);
  }
  double value() const { return after_ - before_; }

 private:
  static double ln_sum(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::fabs(a - b))); }

  double before_ = -1e30, after_ = -1e30;
};

// The pieces that would continue a loop, each with the number of times that it has followed the last piece. A text is in a
// loop if most of its latest pairs of pieces came before. That also finds a loop that varies.
std::map<Piece, int> loop_pieces(const Cut& written) {
  std::set<std::pair<Piece, Piece>> pairs;
  std::map<Piece, int> followers;
  size_t repeated = 0;
  for (size_t i = 1; i < written.size(); ++i) {
    repeated += !pairs.emplace(written[i - 1], written[i]).second && i + kRecentPairs >= written.size();
    if (written[i - 1] == written.back()) ++followers[written[i]];
  }
  return repeated > kMostRepeated ? followers : std::map<Piece, int>();
}

// Of the term that a piece finishes, in any case. If the piece marks the end of a word, it is a part of the term.
uint64_t key_of_term(const Place& place, Piece piece, const Pieces& pieces) {
  return mix(mix(1, uint64_t{place.term.node} << 32 | place.term.in_phrase), pieces.marks_ends ? piece : 0);
}

template <class Candidates>
double lowest_addition(const Candidates& row) {
  return std::min_element(row.begin(), row.end(), [](const auto& a, const auto& b) { return a.added < b.added; })->added;
}

}  // namespace

BeamFusion::BeamFusion(WordScores& scores, const std::vector<Cut>& prompts, size_t width, bool is_speech)
    : scores_(scores), width_(width), is_speech_(is_speech) {
  if (width == 0 || prompts.size() % width) throw std::invalid_argument("each input needs the same number of beams");
  scores.tidy();
  for (const Cut& prompt : prompts) {
    Beam beam;
    for (const Piece piece : prompt) beam.place = scores.after(beam.place, piece);
    if (beams_.size() % width) beam.score = beam.own = kImpossible;
    beams_.push_back(beam);
  }
}

void BeamFusion::extend(Beam& beam, Piece piece) {
  const std::string_view spelling = scores_.tables().pieces.spelling(piece);
  if (scores_.tables().terms.kept(beam.place.term, spelling) > 0) beam.terms.push_back(key_of_term(beam.place, piece, scores_.tables().pieces));
  beam.place = scores_.after(beam.place, piece);
  if (!spelling.empty()) beam.written.push_back(piece);
  ++beam.length;
}

void BeamFusion::advance(const std::vector<uint32_t>& parents, const Cut& chosen) {
  std::vector<Beam> next;
  for (size_t i = 0; i < beams_.size(); ++i) {
    const uint32_t parent = parents.at(i);
    const Candidates& row = candidates_.at(parent);
    if (chosen.at(i) >= pieces_) throw std::invalid_argument("a beam went on with a piece that had no score");
    const auto found = std::find_if(row.begin(), row.end(), [&](const Candidate& each) { return each.piece == chosen[i]; });
    const double own = std::max<double>(own_[parent * pieces_ + chosen[i]], kImpossible);
    const Candidate taken = found != row.end() ? *found : Candidate{parent, chosen[i], own, lowest_[parent]};
    Beam& beam = next.emplace_back(beams_[parent]);
    extend(beam, taken.piece);
    beam.score += taken.own + taken.added;
    beam.own += taken.own - taken.loop_cost;
    beam.loan = taken.loan;
    beam.wording.extend(found != row.end() ? taken.step : Wording::Step{taken.piece, taken.own + taken.added});
  }
  beams_ = std::move(next);
  for (size_t first = 0; is_speech_ && first < beams_.size(); first += width_) drop_losers(&beams_[first]);
}

void BeamFusion::drop_losers(Beam* beams) const {
  const auto is_alive = [](const Beam& beam) { return beam.score > kImpossible / 2; };
  Beam* const end = beams + width_;
  for (const Beam* one = beams; one != end; ++one) {
    for (const Beam* other = beams; other != end; ++other) {
      const auto loser = is_alive(*one) && is_alive(*other) ? one->wording.loser(other->wording) : std::nullopt;
      for (Beam* each = beams; loser && each != end; ++each) {
        if (!is_alive(*each) || !each->wording.has_lately_passed(*loser)) continue;
        each->score += kImpossible;
        each->own += kImpossible;
        each->loan -= kImpossible;
      }
    }
  }
}

BeamFusion::Candidates BeamFusion::candidates_of(uint32_t beam, const float* row, size_t count, bool with_terms) const {
  BestPieces best(count);
  for (Piece piece = 0; piece < pieces_; ++piece) best.offer(row[piece], piece);
  Cut chosen = best.pieces();
  if (const TermBonus& terms = scores_.tables().terms; with_terms && !terms.empty()) {
    for (const Piece piece : terms.continuations(beams_[beam].place.term, row, pieces_, best.least(), kTermCandidates)) chosen.push_back(piece);
  }
  Candidates found;
  for (const Piece piece : chosen) found.push_back({beam, piece, std::max<double>(row[piece], kImpossible)});
  return found;
}

void BeamFusion::score(Candidates& row, const FusionWeights& weights) {
  const Beam& beam = beams_[row[0].beam];
  const WordTables& tables = scores_.tables();
  const bool is_between_sentences = scores_.is_between_sentences(beam.place);
  const auto is_first_word = [&](const Candidate& each) { return is_between_sentences && has_letters(tables.pieces.spelling(each.piece)); };
  LogMean of_first_words;  // how likely its first word is says nothing of whether another sentence follows
  const double term_weight = weights.term_weight * share_of_bonus(weights.weight);
  std::vector<double> term_bonuses;
  for (Candidate& each : row) {
    const Change change = scores_.step(beam.place, each.piece);
    const double refund = kLetterRefund * std::min(letters_in(tables.pieces.spelling(each.piece)), kMostLetters);
    const double end_cost = !beam.written.empty() && tables.is_boundary(each.piece) ? kEndCost : 0;
    each.added = weights.weight * (M_LN10 * change.log10 + refund + (weights.word_bonus - kWordCost) * change.words - end_cost);
    if (is_first_word(each)) of_first_words.add(each.own, each.added);
    // A decoder repeats a word cheaply, so a term that earned its bonus again would become a loop.
    const bool is_repeating = std::count(beam.terms.begin(), beam.terms.end(), key_of_term(beam.place, each.piece, tables.pieces)) > 0;
    const double again = is_repeating ? tables.terms.kept(beam.place.term, tables.is_boundary(each.piece) ? " " : tables.pieces.spelling(each.piece)) : 0;
    term_bonuses.push_back(term_weight * (change.term_bonus - again));
    each.step = Wording::Step::of(each.piece, tables.pieces.spelling(each.piece), change, weights.weight, weights.word_bonus);
    each.step.worth += each.own + term_bonuses.back();
    each.promised = term_weight * tables.terms.promised(change.place.term);
  }
  for (size_t i = 0; i < row.size(); ++i) row[i].added += term_bonuses[i] - (is_first_word(row[i]) ? of_first_words.value() : 0);
}

// A piece that continues a loop gets no help, and pays the beam's mean cost, so that a loop cannot improve it.
void BeamFusion::charge_loops(Candidates& row) const {
  const Beam& beam = beams_[row[0].beam];
  const std::map<Piece, int> loop = loop_pieces(beam.written);
  for (Candidate& each : row) {
    const auto found = loop.find(each.piece);
    if (found == loop.end()) continue;
    each.loop_cost = std::max(-beam.score / beam.length, 0.0) + kLoopCost * std::max(found->second - kFreeRepeats, 0);
    each.added = std::min(each.added, 0.0) - each.loop_cost;
    each.step.worth = std::min(each.step.worth, each.own) - each.loop_cost;
  }
}

// Keeps two hypotheses among the beams. One is the decoder's own best: if the model leads all beams away from the input, the
// decoder loses its place, and invents the rest. The other is the best without the bonus of unfinished terms, most of which
// is paid back.
void BeamFusion::lend(Candidates* rows) const {
  const auto fused = [&](const Candidate* each) { return beams_[each->beam].score + each->own + each->added; };
  const auto own = [&](const Candidate* each) { return beams_[each->beam].own + each->own - each->loop_cost; };
  const auto settled = [&](const Candidate* each) { return fused(each) - each->promised; };
  std::vector<Candidate*> all;
  for (Candidates* row = rows; row != rows + width_; ++row) {
    for (Candidate& each : *row) {
      if (!scores_.tables().is_boundary(each.piece)) all.push_back(&each);
    }
  }
  if (width_ == 1 || all.size() <= width_) return;
  const auto best_by = [&](auto score) { return *std::max_element(all.begin(), all.end(), [&](auto a, auto b) { return score(a) < score(b); }); };
  const std::set<Candidate*> kept{best_by(own), width_ > 2 ? best_by(settled) : best_by(own)};
  std::vector<double> others;
  for (Candidate* const each : all) {
    if (!kept.count(each)) others.push_back(fused(each));
  }
  std::sort(others.begin(), others.end(), std::greater<>());
  const double first_out = others[width_ - kept.size()], last_in = others[width_ - kept.size() - 1];
  for (Candidate* const each : kept) {
    if (fused(each) < first_out) each->loan = (first_out + last_in) / 2 - fused(each);
  }
}

void BeamFusion::choose_candidates(const float* rows, size_t pieces, const FusionWeights& weights) {
  if (pieces == 0 || weights.candidates == 0) throw std::invalid_argument("a step needs at least one piece and one candidate");
  pieces_ = pieces;
  own_.assign(rows, rows + beams_.size() * pieces);
  candidates_.clear();
  std::vector<std::pair<Place, Piece>> steps;
  for (uint32_t beam = 0; beam < beams_.size(); ++beam) {
    float* const row = &own_[beam * pieces];
    for (size_t piece = 0; piece < pieces; ++piece) row[piece] = row[piece] > -1e30f ? row[piece] : -1e30f;  // NaN too
    const float ln_sum = width_ == 1 ? kernels().log_sum_exp(row, pieces) : 0;
    for (size_t piece = 0; piece < pieces; ++piece) row[piece] -= ln_sum;
    candidates_.push_back(candidates_of(beam, row, weights.candidates, weights.term_weight > 0));
    for (const Candidate& each : candidates_.back()) steps.emplace_back(beams_[beam].place, each.piece);
  }
  scores_.expect(steps);
}

void BeamFusion::fuse(float* rows, size_t pieces, const FusionWeights& weights) {
  choose_candidates(rows, pieces, weights);
  for (size_t first = 0; first < beams_.size(); first += width_) {
    LogMean mean;
    for (size_t beam = first; beam < first + width_; ++beam) {
      score(candidates_[beam], weights);
      for (const Candidate& each : candidates_[beam]) mean.add(beams_[beam].score + each.own, each.added);
    }
    for (size_t beam = first; beam < first + width_; ++beam) {
      for (Candidate& each : candidates_[beam]) each.added -= mean.value();
      charge_loops(candidates_[beam]);
    }
    lend(&candidates_[first]);
  }

  lowest_.clear();
  for (const Candidates& row : candidates_) {
    float* const out = rows + row[0].beam * pieces;
    const double repaid = beams_[row[0].beam].loan;
    lowest_.push_back(lowest_addition(row));
    const float shift = lowest_.back() - repaid;
    for (size_t piece = 0; piece < pieces; ++piece) out[piece] += shift;
    for (const Candidate& each : row) out[each.piece] += each.added + each.loan - lowest_.back();
  }
}

BeamFusion::Owed BeamFusion::fuse_alone(WordScores& scores, const Cut& written, double score, float* logits, size_t pieces,
                                        const FusionWeights& weights) {
  BeamFusion fusion(scores, {{}}, 1, false);
  Beam& beam = fusion.beams_[0];
  for (const Piece piece : written) fusion.extend(beam, piece);
  beam.score = score;
  fusion.choose_candidates(logits, pieces, weights);
  Candidates& row = fusion.candidates_[0];
  fusion.score(row, weights);
  const WordTables& tables = scores.tables();
  row.erase(std::remove_if(row.begin(), row.end(), [&](const auto& each) { return !tables.is_text(each.piece); }), row.end());
  if (row.empty()) return {};
  LogMean mean;
  double share = 0;
  for (const auto& each : row) {
    mean.add(each.own, each.added);
    share += std::exp(each.own);
  }
  for (auto& each : row) each.added -= mean.value();
  fusion.charge_loops(row);
  const float lowest = lowest_addition(row);
  for (Piece piece = 0; piece < pieces; ++piece) logits[piece] += tables.is_text(piece) ? lowest : 0;
  double loop_cost = 0;
  for (const auto& each : row) {
    logits[each.piece] += each.added - lowest;
    loop_cost += std::exp(each.own) * each.loop_cost;
  }
  return {share * mean.value(), loop_cost};
}

}  // namespace morphlm
