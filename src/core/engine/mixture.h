// A mixture whose parts are all the core's own models, scored by core/engine/mixture_rule.h. One back-off model alone is a
// mixture too, and keeps its scores.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/backoff/model.h"
#include "core/engine/mixture_rule.h"
#include "core/neural/scorer.h"

namespace morphlm {

// Immutable, so threads share one.
class Mixture {
 public:
  // One of the two models is set. Its order is at most kMaxOrder.
  struct Part {
    std::shared_ptr<const Model> neural;
    std::shared_ptr<const BackoffModel> backoff;
    double share = 1, times = 1;  // as in MixtureRule::Part
    std::unordered_map<std::string, std::string> swaps{};  // pairs, both ways, of a mixture's word and this part's

    size_t order() const { return neural ? neural->shape.order : backoff->order(); }

    std::string_view swapped(std::string_view word) const;

    // With `</s>` and `<unk>`, and without `<s>`, as the mixture spells them.
    std::vector<std::string_view> vocabulary() const;
  };

  // The shares sum to 1. Goes through the vocabularies once, and through their union once for each open part.
  explicit Mixture(std::vector<Part> parts);

  size_t order() const;

  const std::vector<Part> parts;
  const MixtureRule rule;
};

// Not thread-safe: one a thread. It grows with the words that it is given, so a long job takes a new one now and then.
class MixtureScorer {
 public:
  // The mixture must outlive this.
  MixtureScorer(const Mixture& mixture, const std::shared_ptr<FloatCache>& normalisers);

  // Looks a word up in every part, and returns its number. Borrows `spelling`.
  uint32_t add(std::string_view spelling);

  bool is_oov(uint32_t word) const { return entries_[word].unseen; }

  // log10 P(last word | the others), for `count` numbers from `add`, oldest first. Nothing before a `<s>` counts.
  float score(const uint32_t* ngram, size_t count);

 private:
  struct Entry {
    bool begins, unseen;
    float spelling;  // log10 Q, if the rule needs it
  };

  const Word& in_part(uint32_t word, size_t part) const { return words_[word * log10_.size() + part]; }
  float neural_score(size_t part, const uint32_t* ngram, size_t count, const Word& target);
  float backoff_score(size_t part, const uint32_t* ngram, size_t count) const;

  const Mixture& mixture_;
  std::vector<std::unique_ptr<Scorer>> scorers_;  // null for a back-off part
  std::vector<NgramTable> tables_;                // empty for a neural part
  bool spells_ = false;

  std::vector<Entry> entries_;
  std::vector<Word> words_;  // for each entry, one for each part
  std::vector<uint8_t> oov_;  // likewise

  std::vector<float> log10_;  // of the query under way, by part
  Word history_[kMaxOrder];
};

}  // namespace morphlm
