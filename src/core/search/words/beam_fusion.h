// How a model's scores enter a neural decoder's beam search without changing how long its output is.
//
// Log probabilities are negative, so adding them rewards stopping. Under a mean over tokens they reward loops of likely
// words. So a piece is scored against what letters usually cost, and the beams of one input only trade probability among
// themselves: a text that the decoder is sure of pays nothing for its words.
#pragma once

#include "core/search/words/wording.h"

namespace morphlm {

// By default. A word that a model of words lacks is more often a slip of the decoder than a new word, so it loses more nats.
constexpr double kUnseenPenalty = 3;
constexpr size_t kCandidates = 16;

struct FusionWeights {
  double weight, word_bonus;
  double term_weight;  // times the terms' bonus
  size_t candidates;   // how many of each beam's best pieces are scored, besides some that go on with a term
};

// Follows the beams of one search from step to step. For one thread at a time.
class BeamFusion {
 public:
  // Each input has `width` beams, which start as copies of the first. Borrows `scores`. Only texts of speech can be settled
  // between, as a translation may take up the parts of its input in any order.
  BeamFusion(WordScores& scores, const std::vector<Cut>& prompts, size_t width, bool is_speech);

  // `rows` has the decoder's scores of `pieces` pieces for each beam, and gets those that the search should use. They are
  // log probabilities, but for a width of 1, where they may be logits. Pieces that are not scored get the lowest addition.
  void fuse(float* rows, size_t pieces, const FusionWeights& weights);

  // After `fuse`: beam i is now beam parents[i] and then chosen[i].
  void advance(const std::vector<uint32_t>& parents, const Cut& chosen);

  // What a beam that is seen alone cannot be given through its logits, in nats.
  struct Owed {
    double gain = 0;  // from the model, mostly below 0
    double loop_cost = 0;
  };

  // For a beam that is seen alone, with its score so far and its logits. The model only moves probability among the pieces of
  // text, so stopping and timestamps keep the decoder's own.
  static Owed fuse_alone(WordScores& scores, const Cut& written, double score, float* logits, size_t pieces, const FusionWeights& weights);

 private:
  struct Beam {
    Place place;
    Cut written = {};           // since the prompt, without special pieces
    size_t length = 0;          // with them
    double score = 0, own = 0;  // with the model, and without it
    double loan = 0;            // by how much the search's sum is above `score`, until the next step
    std::vector<uint64_t> terms = {};  // the keys of those that it has written
    Wording wording = {};
  };

  struct Candidate {
    uint32_t beam;
    Piece piece;
    double own;  // the decoder's log probability
    double added = 0, loop_cost = 0, loan = 0;
    double promised = 0;  // the part of its beam's score that it would owe to an unfinished term
    Wording::Step step = {};
  };
  using Candidates = std::vector<Candidate>;

  void choose_candidates(const float* rows, size_t pieces, const FusionWeights& weights);
  Candidates candidates_of(uint32_t beam, const float* row, size_t count, bool with_terms) const;
  void score(Candidates& row, const FusionWeights& weights);
  void charge_loops(Candidates& row) const;
  void lend(Candidates* rows) const;
  void extend(Beam& beam, Piece piece);
  void drop_losers(Beam* beams) const;

  WordScores& scores_;
  const size_t width_;
  const bool is_speech_;
  std::vector<Beam> beams_;

  // Of the last step.
  size_t pieces_ = 0;
  std::vector<float> own_;
  std::vector<Candidates> candidates_;
  std::vector<double> lowest_;  // addition
};

}  // namespace morphlm
