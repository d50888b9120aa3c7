// What an open model knows of the words outside its vocabulary. With g the ending of such a word w,
//
//     P(w | h) = ν(h) · softmax over the endings of (p·e_g + f_g) · S(w) / Z_g
//
// where Z_g is the sum of S over all strings with that ending that are outside the vocabulary. From format version 4,
// what is called an ending here is a group of them. Immutable.
#pragma once

#include <vector>

#include "core/file/model_file.h"
#include "core/kernels/panels.h"
#include "core/neural/unseen/speller.h"

namespace morphlm {

class Unseen {
 public:
  // Throws FileError.
  Unseen(const ModelFile& file, size_t width);

  // ln of the odds that are set aside for unseen words, where the counts leave `rest` to the network.
  float odds(Quantised p, float ln_rest) const {
    return odds(kernels().dot(odds_vector, 0, p), ln_rest);
  }
  float odds(float p_times_vector, float ln_rest) const { return p_times_vector + odds_terms_[0] + odds_terms_[1] * ln_rest; }
  float odds_without_history() const { return odds_terms_[2]; }

  // The word's ending, and ln S(w) / Z_g. The empty string is no word, and has no share in Z_g.
  Spelling spell(std::string_view word) const {
    const auto [ln, ending] = speller.spell(word.empty() ? " " : word);
    return {ln - ln_totals_[ending], ending};
  }

  // The softmax over the endings. `p` is null where there is no history.
  std::vector<double> ending_probabilities(const Quantised* p) const;

  const size_t endings;
  const float* const ending_shares;  // ln of the softmax where there is no history
  const Panels ending_logits;
  const Speller speller;
  const Matrix odds_vector;

 private:
  const float *const odds_terms_, *const ln_totals_;
};

}  // namespace morphlm
