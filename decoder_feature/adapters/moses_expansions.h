// Tells which expansions phrase-based Moses is about to try, so that a server can score them beforehand. A wrong guess
// changes no score. It reads private members, so it needs -fno-access-control.
#pragma once

#include "moses/FF/DistortionScoreProducer.h"
#include "moses/Hypothesis.h"
#include "moses/Manager.h"
#include "moses/SearchNormal.h"
#include "moses/StaticData.h"
#include "moses/TranslationOptionCollection.h"

namespace morphlm {

// One object a thread and a sentence.
class Expansions {
 public:
  // Call it with each new hypothesis. It calls `visit(hypothesis, phrase, ends_sentence)` for the expansions of those
  // that come next in the stack, a fixed number ahead of the search.
  template <class Visit>
  void foresee(const Moses::Hypothesis& latest, Visit visit) {
    const Moses::Hypothesis& expanded = *latest.GetPrevHypo();
    if (&expanded == expanded_) return;
    expanded_ = &expanded;
    if (latest.GetManager().options()->search.algo != Moses::Normal) return;
    const Moses::HypothesisStack& stack = stack_of(expanded, 0);
    size_t count = 1;
    if (&stack != stack_) {  // it does not change while it is expanded
      stack_ = &stack;
      distortion_weight_ = distortion_weight();
      next_ = stack.begin();
      count = kAhead;
    }
    for (; count && next_ != stack.end(); --count) {
      expand(**next_, visit);
      ++next_;
    }
  }

 private:
  using Distortion = Moses::DistortionScoreProducer;

  static constexpr size_t kAhead = 32;  // hypotheses

  static const Moses::HypothesisStackNormal& stack_of(const Moses::Hypothesis& hypothesis, size_t more_words) {
    const auto& stacks = static_cast<const Moses::SearchNormal*>(hypothesis.GetManager().m_search)->m_hypoStackColl;
    return *static_cast<Moses::HypothesisStackNormal*>(stacks[hypothesis.GetWordsBitmap().GetNumWordsCovered() + more_words]);
  }

  static float distortion_weight() {
    float sum = 0;
    for (const Distortion* feature : Distortion::GetDistortionFeatureFunctions()) sum += Moses::StaticData::Instance().GetWeight(feature);
    return sum;
  }

  // The spans that the distortion limit allows. Walls, zones and the paths of a lattice are not looked at.
  template <class Visit>
  void expand(const Moses::Hypothesis& hypothesis, Visit& visit) const {
    const Moses::Manager& manager = hypothesis.GetManager();
    const Moses::TranslationOptionCollection& table = *manager.m_transOptColl;
    const Moses::Bitmap& covered = hypothesis.GetWordsBitmap();
    const Moses::Range& previous = hypothesis.GetCurrSourceWordsRange();
    const size_t gap = covered.GetFirstGapPos(), size = covered.GetSize();
    const int limit = manager.options()->reordering.max_distortion;
    const auto is_too_far = [&](const Moses::Range& from, size_t to) {
      return limit >= 0 && manager.GetSource().ComputeDistortionDistance(from, Moses::Range(to, to)) > limit;
    };
    for (size_t first = gap; first < size; ++first) {
      if (covered.GetValue(first) || is_too_far(previous, first)) continue;
      for (size_t last = first; last < size && !covered.GetValue(last); ++last) {
        const Moses::TranslationOptionList* options = table.GetTranslationOptionList(first, last);
        if (!options) break;
        if (!options->size() || (first != gap && is_too_far(Moses::Range(first, last), gap))) continue;
        const size_t words = last - first + 1;
        const float distortion = Distortion::CalculateDistortionScore(hypothesis, previous, Moses::Range(first, last), gap);
        const float needed = stack_of(hypothesis, words).m_worstScore - hypothesis.GetScore() - distortion_weight_ * distortion -
                             table.GetEstimatedScores().CalcEstimatedScore(covered, first, last);
        for (const Moses::TranslationOption* option : *options) {
          if (option->GetScoreBreakdown().GetWeightedScore() < needed) continue;  // the other scores would only lower it
          visit(hypothesis, option->GetTargetPhrase(), covered.GetNumWordsCovered() + words == size);
        }
      }
    }
  }

  float distortion_weight_ = 0;
  const Moses::Hypothesis* expanded_ = nullptr;
  const Moses::HypothesisStack* stack_ = nullptr;
  Moses::HypothesisStack::const_iterator next_;
};

}  // namespace morphlm
