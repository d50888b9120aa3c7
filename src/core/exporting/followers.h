// Which words a back-off model should list after a context g, to come close to a neural model (after Arisoy et al. 2014).
//
// With W the share of all tokens that follow g, T the neural model's distribution over known words, Q that of the order
// below and β the back-off weight, listing w gains about
//
//     W · (T(w) ln T(w) / βQ(w) - T(w) + βQ(w))     nats a token.
//
// That is small wherever W·T and W·Q are, so a rare context opens only a few of the output layer's softmaxes.
#pragma once

#include <vector>

#include "core/neural/scorer.h"

namespace morphlm {

// The orders below, as morphlm/shipping/trie.py numbers them. Node 0 is the empty n-gram, and word w is node w + 1.
struct LowerOrders {
  const int32_t* children;  // those of a node end where the next node's start
  const int32_t *suffix, *last;
  const double *probability, *backoff;
};

// A context g.
struct BackoffContext {
  int32_t node;
  float weight;  // W
  // T is the mean over `count` histories of order - 1 word ids. -1 is no word, and -2 - w is an unseen word that the
  // network takes for w.
  const int32_t* histories;
  size_t count;
  const int32_t *wanted, *wanted_end;  // ascending ids of words to report in any case
};

struct Follower {
  int32_t context, word;
  float probability;  // T
  int32_t gains;      // whether it is worth listing for its own sake
};

// Not thread-safe. It is quickest if contexts with a common suffix come together.
class FollowerSearch {
 public:
  // A word is reported if it gains `least_gain`, or if W·T reaches `least_weight`, so that it may become a context.
  // The arrays must outlive this.
  FollowerSearch(const std::shared_ptr<const Model>& model, const LowerOrders& lower, float least_gain, float least_weight);

  // Appends the context's followers to `found`, and returns ν: the probability of a word outside the vocabulary.
  float search(const BackoffContext& context, std::vector<Follower>& found);

 private:
  // A suffix of the context, from the empty one up, with the largest Q below each softmax after it.
  struct Suffix {
    int32_t node;
    std::vector<float> peaks;
  };

  struct Candidate {
    WordId word;
    float t, q;
    float price;  // twice the least gain, if the order below has to list the word too
    bool wanted;
  };

  // The softmax that is open at one depth of the output layer. The first three have an entry or a row for each history.
  struct Level {
    std::vector<float> logits, log_z;
    std::vector<float> ln_t;      // of the network's part of T that reaches this softmax
    std::vector<float> children;  // that part for each child node, over all histories
    const Softmax* softmax = nullptr;

    float* row(size_t i) { return &logits[i * softmax->children]; }
  };

  void set_suffixes(int32_t node);
  void set_histories(const BackoffContext& context);
  float share_out_histories();
  void open(SoftmaxId node, Level& level);
  void visit(SoftmaxId node, size_t depth, const BackoffContext& context);
  void gather(Level& level, const BackoffContext& context);
  float fit_backoff(float weight) const;
  static bool gains(const Candidate& candidate, float weight, float backoff);

  const Model& model_;
  const OutputLayer& output_;
  const LowerOrders lower_;
  const float least_gain_, least_weight_;
  const size_t positions_;
  const std::unique_ptr<Scorer> scorer_;
  std::vector<Suffix> suffixes_;
  size_t depth_ = 0;

  // For each history of the context. The shares turn P_closed into its part of T.
  std::vector<Word> histories_;
  std::vector<Quantised> ps_;
  std::vector<float> shares_;
  std::vector<int16_t> p_values_;

  Level levels_[Path::kLongest];
  const int32_t* wanted_ = nullptr;  // the next of the context's
  std::vector<float> t_, q_;
  std::vector<uint8_t> listed_below_;
  std::vector<Candidate> candidates_;
};

}  // namespace morphlm
