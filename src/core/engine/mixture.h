// The interpolation P(w | h) = Σ λ_i P_i(w | h). With V_i the vocabulary of part i and V their union, a part gives a word
// outside V_i:
//
//                                     a word of V     any other word
//     an open part                    its own score   its own score
//     a closed one, beside an open    0               ν_i(h) · Q(w)
//     a closed one, among closed      0               its own score · (|V_i| / |V|)²
//
// Q is how the open parts spell the words outside V where there is no history. A closed part's own score is about 1/N
// for a text of N tokens, and by Heaps's law N goes with |V_i|², so a small part cannot make rubbish likelier than words.
#pragma once

#include <functional>

#include "core/engine/host.h"
#include "core/engine/lazy.h"

namespace morphlm {

class Mixture : public LanguageModel {
 public:
  struct Component {
    std::string name;
    SharedModel model;
    double weight;
  };

  // A model that is not a mixture, at any depth among the components.
  struct Part {
    SharedModel model;
    SharedModel scored;  // the same, respelt for the mixture's text
    double share;        // λ_i
    double times;        // how often it is listed, which is an open part's weight in Q
  };

  // Throws FileError unless the components read the same tokens.
  Mixture(std::vector<Component> components, Host& host);

  const std::vector<Component> components;  // their weights sum to 1
  const std::vector<Part> parts;

  WordList vocabulary() const override;
  TokenScores score_ngrams(const Runs& ngrams) const override;
  bool knows(std::string_view word) const override;
  TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const override;
  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override;
  Distributions distributions(const Runs& histories) const override;
  std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const override;
  std::string draw_unseen(const Words& history, uint64_t seed) const override;
  std::optional<double> ln_unseen_beginning(std::string_view prefix) const override;  // by the first part that has a speller
  std::unique_ptr<NgramScorer> ngram_scorer() const override;

  // `score_sentences` before the weights: `log10` has a row for each component, laid end to end.
  TokenScores by_component(const Words& sentences, bool bos, bool eos) const;

 private:
  class PartScorers;
  struct Union;

  // The n-grams that end at the flagged tokens of a batch.
  using NgramsAt = std::function<Runs(const std::vector<uint8_t>& flags)>;

  bool is_closed_beside_open(size_t part) const { return is_open() && !parts[part].model->is_open(); }
  bool is_read(size_t part, bool oov, bool unseen) const { return !oov || unseen || parts[part].model->is_open(); }

  TokenScores sentences_by_part(const Words& sentences, bool bos, bool eos) const;
  TokenScores by_part(const std::vector<TokenScores>& own, const NgramsAt& ngrams_at) const;
  TokenScores mixed(TokenScores by_part) const;
  std::vector<float> novelty_by_part(const Runs& histories, const WordList& besides) const;
  std::vector<float> spelling(const Words& words, const Union& all) const;
  std::shared_ptr<const Union> union_of(const std::vector<WordList>& vocabularies) const;
  std::shared_ptr<const Union> union_of_listable() const;
  std::string made_up_for(size_t part, Words history, uint64_t seed) const;

  std::vector<double> log10_shares_, log10_shares_in_q_;
  bool has_closed_part_ = false;
  Lazy<Union> union_;
};

}  // namespace morphlm
