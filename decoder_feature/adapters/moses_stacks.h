// Tells which hypotheses phrase-based Moses is about to discard, whatever a language model makes of them. Leaving those
// unscored changes nothing in the search. It reads private members, so it needs -fno-access-control.
#pragma once

#include <cmath>

#include "moses/Hypothesis.h"
#include "moses/Manager.h"
#include "moses/SearchNormal.h"
#include "moses/TranslationOptionCollection.h"

namespace morphlm {

// By how much the hypothesis clears its stack's worst score so far. Every other feature must have scored it.
// One object a thread and a sentence.
class Headroom {
 public:
  float of(const Moses::Hypothesis& hypothesis) {
    const Moses::Manager& manager = hypothesis.GetManager();
    if (!covered_) {  // whether HypothesisStackNormal::AddPrune goes by the worst score alone
      const Moses::SearchOptions& search = manager.options()->search;
      applies_ = search.algo == Moses::Normal && !search.disable_discarding && !search.stack_diversity;
      covered_ = &hypothesis.GetPrevHypo()->GetWordsBitmap();
    }
    if (!applies_) return INFINITY;
    const Moses::Bitmap& covered = hypothesis.GetWordsBitmap();
    const Moses::Hypothesis& before = *hypothesis.GetPrevHypo();
    if (&covered != covered_) {  // Moses keeps one bitmap of each coverage, and tries all phrases of a span in a row
      const Moses::Range& span = hypothesis.GetCurrSourceWordsRange();
      const Moses::SquareMatrix& estimates = manager.m_transOptColl->GetEstimatedScores();
      estimate_ = estimates.CalcEstimatedScore(before.GetWordsBitmap(), span.GetStartPos(), span.GetEndPos());
      covered_ = &covered;
    }
    const auto& stacks = static_cast<const Moses::SearchNormal*>(manager.m_search)->m_hypoStackColl;
    const float worst = static_cast<Moses::HypothesisStackNormal*>(stacks[covered.GetNumWordsCovered()])->m_worstScore;
    const float total = hypothesis.m_currScoreBreakdown.GetWeightedScore() + estimate_ + before.GetScore();
    return total - worst + 1e-5f * std::fabs(total) + 1e-4f;  // with room for the rounding of Moses's own sum
  }

 private:
  const Moses::Bitmap* covered_ = nullptr;
  float estimate_ = 0;
  bool applies_ = false;
};

}  // namespace morphlm
