// Fusion in a search that shows one beam at a time and normalises its logits afterwards, as whisper.cpp does.
//
// Such a search cannot be told that a whole beam is unlikely. So a beam runs up a debt, against the best beam of the step
// before, and pays it over the next steps: a share of its probability is spread over all pieces, too thinly for any to count.
#pragma once

#include <map>

#include "core/search/words/beam_fusion.h"

namespace morphlm {

// For one search at a time, which begins with nothing written.
class LoneBeams {
 public:
  void fuse(WordScores& scores, const Cut& written, float* logits, size_t pieces, const FusionWeights& weights);

 private:
  struct Beam {
    double score = 0;             // the search's own sum
    double debt = 0;              // in nats
    std::map<Piece, float> next;  // the log probabilities of its likely pieces
  };

  Beam beam_of(const Cut& written);

  size_t length_ = 0;
  std::map<Cut, Beam> last_step_, this_step_;
};

}  // namespace morphlm
