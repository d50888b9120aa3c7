// The arithmetic of a mixture, P(w | h) = Σ λ_i P_i(w | h), whoever scores its parts. With V_i the vocabulary of part i
// and V their union, a part gives a word outside V_i:
//
//                                     a word of V     any other word
//     an open part                    its own score   its own score
//     a closed one, beside an open    0               ν_i(h) · Q(w)
//     a closed one, among closed      0               its own score · (|V_i| / |V|)²
//
// Q is how the open parts spell the words outside V where there is no history. A closed part's own score is about 1/N
// for a text of N tokens, and by Heaps's law N goes with |V_i|², so a small part cannot make rubbish likelier than words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace morphlm {

// log10 Σ λ_i 10^log10[i · stride], from log10 λ_i.
float interpolate(const float* log10, size_t stride, const double* log10_shares, size_t parts);

// Immutable. Each array has an entry for each part.
class MixtureRule {
 public:
  struct Part {
    double share = 1;  // λ_i
    bool open = false;
    // These matter only to words outside V.
    double coverage = 1;  // |V_i| / |V|
    float outside = 0;    // log10 of what an open part gives them together, with no history
    double times = 1;     // how often it is listed, which is an open part's weight in Q
  };

  explicit MixtureRule(std::vector<Part> parts);

  // Whether the part's score is read. `oov` says that it lacks the word, and `unseen` that all do.
  bool reads(size_t part, bool oov, bool unseen) const { return !oov || unseen || parts_[part].open; }

  // Whether a word outside V takes log10 ν_i(h) as the part's score, and needs Q.
  bool takes_novelty(size_t part) const { return open_ && !parts_[part].open; }

  // log10 Q(w), from the word's scores with no history, which it overwrites. Those of closed parts are not read.
  float spelling(float* alone) const;

  // Turns the parts' own scores of a word into the P_i of the mixture.
  void settle(float* log10, const uint8_t* oov, bool unseen, float spelling) const;

  float mix(const float* settled) const { return interpolate(settled, 1, shares_.data(), shares_.size()); }

 private:
  std::vector<Part> parts_;
  bool open_ = false;
  std::vector<double> shares_, shares_in_q_, discounts_;  // as log10
};

}  // namespace morphlm
