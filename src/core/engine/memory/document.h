// The text so far, as five distributions of the next word that take shares of a model's probability:
//
//     P'(w | h) = λ_0 P(w | h) + Σ λ_k P_k(w | h)
//
// They are the recent words, all words, the words with a recent stem, what followed the last word of h, and what followed
// its last two. Rare words count most, and every count fades. Each λ_k grows with what its distribution has seen, and with
// how often rare words have been coming back. It asks the model nothing, so it suits any kind. Threads may share one.
#pragma once

#include <deque>
#include <memory>
#include <shared_mutex>

#include "core/engine/memory/word_facts.h"

namespace morphlm {

class Document {
 public:
  static constexpr size_t kMostTokens = 24'000, kKeptTokens = 8000;  // on reaching the first, it keeps the second
  static constexpr size_t kLongestWord = 200;                        // bytes; a longer one is not remembered

  // P'(w | h) = kept · P(w | h) + added
  struct Shares {
    double kept, added;
  };

  // All that decides its scores.
  struct State {
    std::deque<std::string> sentences;
    double rare = 0, returned = 0;  // fading counts of rare words, and of those among them that were recent
  };

  explicit Document(std::shared_ptr<const WordFacts> facts) : facts_(std::move(facts)) {}

  // Words are split on ASCII white space.
  void remember(std::string_view sentence);
  State state() const;
  void restore(const State& state);

  // No two documents, and no two states of one, have the same.
  uint64_t revision() const;

  // For each of `count` words. Word i follows the `before` words before it, or as many as there are from `first` on.
  void shares(const std::string_view* first, const std::string_view* words, size_t count, size_t before, Shares* out) const;

  // After the history from `first` up to `last`. The first returns `kept`, and writes `added` for each of the words.
  // The second is for all words that the model lacks together.
  double added_to(const std::string_view* first, const std::string_view* last, const Words& words, double* out) const;
  Shares of_unseen(const std::string_view* first, const std::string_view* last) const;

  // The places of those words to which it adds anything.
  std::vector<size_t> favoured_among(const std::vector<std::string>& words) const;

  // Those that it has and the model lacks. With `guesses`, all such words to which it adds anything.
  std::vector<std::string> unseen_words(bool guesses) const;

 private:
  enum Part { kRecent, kAll, kStems, kPairs, kTriples, kParts };

  // Counts do not shrink. New ones grow instead, by the two `scales_`.
  struct Total {
    double all, unseen;
  };
  struct OfWord {
    double recent, all;
  };
  struct OfStem {
    double of_known, of_unseen;  // one is 0; the first is divided by the stem's weight
  };

  struct Context {
    double kept, unseen;
    double factors[kParts];  // λ_k over the part's total
    uint64_t pair, triple;   // keys; 0 if the history is too short
  };

  struct Token : Stemmed {
    using Stemmed::Stemmed;
    WordFacts::Known known{};
  };

  std::vector<Token> tokens_of(const std::string_view* first, const std::string_view* last) const;
  Context context_of(const std::string_view* first, const std::string_view* last) const;
  Context context_of(const Token* first, const Token* last) const;
  double added(const Context& context, const Token& word) const;
  void count(std::string_view sentence, bool is_new);
  void count_word(const Token& word, double rarity);
  void count_again();
  void set_odds();

  const std::shared_ptr<const WordFacts> facts_;
  mutable std::shared_mutex mutex_;
  State state_;
  uint64_t revision_ = 0;

  size_t tokens_ = 0;
  struct {
    double quick = 1, slow = 1;
  } scales_;
  Total totals_[kPairs] = {};
  float ln_odds_[kParts] = {};  // of λ_k against λ_0, but for the terms that depend on the history
  double odds_[2][kPairs] = {};  // whole, within a sentence and at its start
  KeyTable<OfWord> words_;
  KeyTable<OfStem> stems_;
  KeyTable<Total> histories_;
  KeyTable<double> followers_;
};

}  // namespace morphlm
