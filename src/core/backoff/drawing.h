// Draws the next word of a back-off model, without scoring the whole vocabulary. The same seed draws the same word.
#pragma once

#include <vector>

#include "core/backoff/model.h"

namespace morphlm {

// The words that a back-off model lists after each history, in about 18 bytes an n-gram. Threads may share one.
class BackoffFollowers {
 public:
  // The model must outlive this.
  explicit BackoffFollowers(const BackoffModel& model);

  // The id of a word other than `<s>`. If the probabilities do not sum to 1, they are taken in proportion.
  uint32_t draw(const std::string_view* history, size_t length, uint64_t seed) const;

 private:
  struct Listed {
    Node history;
    uint32_t word;
  };

  Listed split(Node ngram) const;
  Node longest(const uint32_t* words, size_t count, size_t& length) const;
  double total(Node history) const;
  uint32_t pick(Node history, double share) const;
  uint32_t draw_from_all(uint32_t* words, size_t count, const std::vector<Node>& ends, double share) const;

  const BackoffModel& model_;
  const NgramTable table_;
  const Node empty_;  // stands for the history of the unigrams
  const uint32_t begin_;
  std::vector<uint32_t> starts_;  // of each history's entries in the two lists below
  std::vector<uint32_t> words_;
  std::vector<double> running_;  // the sum of the probabilities, from the history's first entry
};

}  // namespace morphlm
