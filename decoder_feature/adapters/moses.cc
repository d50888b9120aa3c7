// Moses with one more feature: `MorphLM name=NAME path=MODEL [factor=N] [oov-feature=1]`.
// Moses loads no plug-ins, so this is a main() that registers the feature and is linked with Moses's library.
#include <cmath>
#include <cstring>

#include "adapters/joiner.h"
#include "adapters/moses_expansions.h"
#include "adapters/moses_stacks.h"
#include "moses/ChartHypothesis.h"
#include "moses/ExportInterface.h"
#include "moses/FF/FFState.h"
#include "moses/FF/StatefulFeatureFunction.h"
#include "moses/Hypothesis.h"
#include "moses/StaticData.h"
#include "moses/Syntax/SHyperedge.h"
#include "moses/Syntax/SVertex.h"
#include "moses/TargetPhrase.h"

namespace Moses {

// What Moses's registry holds for each feature. No header of Moses declares it.
class FeatureFactory {
 public:
  virtual ~FeatureFactory() {}
  virtual void Create(const std::string& line) = 0;
};

}  // namespace Moses

namespace morphlm {
namespace {

using Moses::FFState;
using Scores = Moses::ScoreComponentCollection;

// A span's state, whose bytes follow the object in one allocation.
class State : public FFState {
 public:
  static State* empty(size_t size) { return ::new (::operator new(sizeof(State) + size)) State(size); }
  static void operator delete(void* state) { ::operator delete(state); }
  static const State& of(const FFState* state) { return *static_cast<const State*>(state); }

  void* bytes() const { return const_cast<State*>(this) + 1; }
  size_t hash() const override {
    uint64_t sum = 0, pair;
    for (size_t at = 0; at + sizeof pair <= size_; at += sizeof pair) {
      std::memcpy(&pair, static_cast<const char*>(bytes()) + at, sizeof pair);
      sum = (sum + pair) * 0x9E3779B97F4A7C15ULL;
    }
    return sum ^ sum >> 32;
  }
  bool operator==(const FFState& other) const override { return !std::memcmp(bytes(), of(&other).bytes(), size_); }

  float estimate = 0;  // the part of the hypothesis's log10 that is a guess

 private:
  explicit State(size_t size) : size_(size) { std::memset(bytes(), 0, size); }

  const uint32_t size_;
};

class MosesFeature : public Moses::StatefulFeatureFunction {
 public:
  explicit MosesFeature(const std::string& line) : StatefulFeatureFunction(1, line) {
    ReadParameters();
    if (path_.empty()) stop_decoder("'" + line + "' needs path=MODEL");
    if (factor_ >= MAX_NUM_FACTORS) stop_decoder("'" + line + "' names a factor that this Moses does not have");
    if (m_description.find('_') != std::string::npos) {
      stop_decoder("Moses's tuners would take '" + m_description + "' for a sparse feature. Choose a name without _.");
    }
  }

  void SetParameter(const std::string& key, const std::string& value) override {
    if (key == "path") {
      path_ = value;
    } else if (key == "terms") {
      terms_ = value;
    } else if (key == "factor") {
      factor_ = Moses::Scan<Moses::FactorType>(value);
    } else if (key == "oov-feature") {
      m_numScoreComponents = Moses::Scan<bool>(value) ? 2 : 1;
      m_numTuneableComponents = m_numScoreComponents;
    } else {
      StatefulFeatureFunction::SetParameter(key, value);
    }
  }

  void Load(const Moses::AllOptions::ptr& options) override {
    StatefulFeatureFunction::Load(options);
    if (options->search.algo == Moses::ChartIncremental) stop_decoder("incremental search works only with KenLM");
    model_ = open_or_stop(path_, terms_);
    state_size_ = morphlm_state_size(model_.get());
    is_served_ = path_.find("://") != std::string::npos;
  }

  bool IsUseable(const Moses::FactorMask& mask) const override { return mask[factor_]; }
  void InitializeForInput(const Moses::ttasksptr&) override { this_threads_sentence().reset(); }

  // Runs for each entry of a phrase table as it loads, so it only estimates, word by word.
  void EvaluateInIsolation(const Moses::Phrase&, const Moses::TargetPhrase& phrase, Scores&,
                           Scores& estimates) const override {
    Joiner& joiner = this->joiner();
    for (size_t at = 0; at < phrase.GetSize(); ++at) {
      if (phrase.GetWord(at).IsNonTerminal()) continue;
      add(joiner, phrase.GetWord(at));
      const morphlm_score score = joiner.join(nullptr);
      credit(estimates, score.estimate, score.oov);
    }
  }

  const FFState* EmptyHypothesisState(const Moses::InputType&) const override {
    State* state = State::empty(state_size_);
    joiner().add(MORPHLM_BOS);
    joiner().join(state->bytes());
    return state;
  }

  FFState* EvaluateWhenApplied(const Moses::Hypothesis& hypothesis, const FFState* before,
                               Scores* scores) const override {
    Sentence& sentence = this->sentence();
    Joiner& joiner = sentence.joiner;
    if (is_served_) {
      sentence.expansions.foresee(hypothesis, [&](const Moses::Hypothesis& from, const Moses::Phrase& phrase, bool ends) {
        extend(joiner, from.GetFFState(state_index_), phrase, ends);
        joiner.expect();
      });
    }
    if (sentence.may_skip && sentence.headroom.of(hypothesis) < 0) return nullptr;  // about half of them
    extend(joiner, before, hypothesis.GetCurrTargetPhrase(), hypothesis.IsSourceCompleted());
    return finish(joiner, 0, *scores);
  }

  FFState* EvaluateWhenApplied(const Moses::ChartHypothesis& hypothesis, int id, Scores* scores) const override {
    const Moses::TargetPhrase& rule = hypothesis.GetCurrTargetPhrase();
    const auto& children = rule.GetAlignNonTerm().GetNonTermIndexMap();
    return apply(rule, *scores, [&](size_t at) { return hypothesis.GetPrevHypo(children[at])->GetFFState(id); });
  }

  FFState* EvaluateWhenApplied(const Moses::Syntax::SHyperedge& edge, int id, Scores* scores) const override {
    const Moses::TargetPhrase& rule = *edge.label.translation;
    const auto& children = rule.GetAlignNonTerm().GetNonTermIndexMap2();
    return apply(rule, *scores, [&](size_t at) { return edge.tail[children[at]]->states[id]; });
  }

 private:
  void extend(Joiner& joiner, const FFState* before, const Moses::Phrase& phrase, bool ends_sentence) const {
    joiner.add_span(State::of(before).bytes());
    for (size_t at = 0; at < phrase.GetSize(); ++at) add(joiner, phrase.GetWord(at));
    if (ends_sentence) joiner.add(MORPHLM_EOS);
  }

  // `child(at)` is the state of the span that fills the non-terminal at that place in the rule.
  template <class Child>
  State* apply(const Moses::TargetPhrase& rule, Scores& scores, Child child) const {
    Joiner& joiner = this->joiner();
    double guessed = 0;
    for (size_t at = 0; at < rule.GetSize(); ++at) {
      if (rule.GetWord(at).IsNonTerminal()) {
        const State& state = State::of(child(at));
        joiner.add_span(state.bytes());
        guessed += state.estimate;
      } else {
        add(joiner, rule.GetWord(at));
      }
    }
    return finish(joiner, guessed, scores);
  }

  // A chart has no place for estimates but the score itself, so each join takes back what its children `guessed`.
  State* finish(Joiner& joiner, double guessed, Scores& scores) const {
    State* state = State::empty(state_size_);
    const morphlm_score score = joiner.join(state->bytes());
    state->estimate = score.estimate;
    credit(scores, score.log10 + state->estimate - guessed, score.oov);
    return state;
  }

  void credit(Scores& scores, double log10, uint32_t oov) const {
    float values[] = {static_cast<float>(log10 * M_LN10), static_cast<float>(oov)};
    scores.PlusEquals(this, values);  // takes as many as the feature has
  }

  void add(Joiner& joiner, const Moses::Word& word) const {
    const Moses::Factor* factor = word.GetFactor(factor_);
    if (!factor) stop_decoder(m_description + " scores factor " + std::to_string(factor_) + ", which a word lacks");
    joiner.add_word(factor->GetId(), [factor] { return factor->GetString(); });
  }

  struct Sentence {
    Joiner joiner;
    bool may_skip;
    Headroom headroom;
    Expansions expansions;
  };

  // One object serves all threads, and each thread decodes one sentence at a time.
  std::unique_ptr<Sentence>& this_threads_sentence() const {
    thread_local std::vector<std::unique_ptr<Sentence>> sentences;
    if (m_index >= sentences.size()) sentences.resize(m_index + 1);
    return sentences[m_index];
  }

  Sentence& sentence() const {
    std::unique_ptr<Sentence>& sentence = this_threads_sentence();
    if (!sentence) sentence.reset(new Sentence{Joiner(model_), scores_last_and_lowers(), {}, {}});
    return *sentence;
  }

  Joiner& joiner() const { return sentence().joiner; }

  // Weights can differ between sentences.
  bool scores_last_and_lowers() const {
    const std::vector<float> weights = Moses::StaticData::Instance().GetWeights(this);
    return GetStatefulFeatureFunctions().back() == this && weights[0] >= 0 && (weights.size() == 1 || weights[1] <= 0);
  }

  std::string path_, terms_;
  Moses::FactorType factor_ = 0;
  ModelHandle model_;
  size_t state_size_ = 0;
  bool is_served_ = false;
  const size_t state_index_ = GetStatefulFeatureFunctions().size() - 1;  // the base class has just listed this one
};

class Factory : public Moses::FeatureFactory {
 public:
  void Create(const std::string& line) override {
    auto* feature = new MosesFeature(line);  // Moses owns what is registered
    Moses::FeatureFunction::Register(feature);
    Moses::StaticData& data = Moses::StaticData::InstanceNonConst();
    const std::string& name = feature->GetScoreProducerDescription();
    std::vector<float> weights = data.GetParameter()->GetWeights(name);
    if (weights.empty()) weights = feature->DefaultWeights();
    if (weights.size() != feature->GetNumScoreComponents()) {
      stop_decoder(name + " takes one weight, or two with oov-feature=1, and has " + std::to_string(weights.size()));
    }
    data.SetWeights(feature, weights);
  }
};

}  // namespace
}  // namespace morphlm

int main(int argc, const char** argv) {
  // The registry is private, which is why this file is compiled with -fno-access-control.
  Moses::StaticData::InstanceNonConst().m_registry.Add("MorphLM", new morphlm::Factory);
  return decoder_main(argc, argv);
}
