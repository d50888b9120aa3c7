// The feature for cdec: `feature_function=External /path/libmorphlm_cdec.so model=MODEL name=NAME`.
#include <boost/serialization/library_version_type.hpp>  // cdec's headers count on older Boosts to include these two
#include <boost/serialization/split_member.hpp>
#include <iomanip>
#include <sstream>

#include "adapters/joiner.h"
#include "fdict.h"
#include "ff.h"
#include "hg.h"
#include "tdict.h"

namespace morphlm {
namespace {

class CdecFeature : public FeatureFunction {
 public:
  CdecFeature(const std::string& model, const std::string& name, const std::string& terms)
      : model_(open_or_stop(model, terms)), log10_id_(FD::Convert(name)), oov_id_(FD::Convert(name + "_OOV")) {
    SetStateSize(morphlm_state_size(model_.get()));
  }

  void PrepareForInput(const SentenceMetadata&) override { joiner_.reset(new Joiner(model_)); }

  void FinalTraversalFeatures(const void* state, SparseVector<double>* features) const override {
    joiner_->add(MORPHLM_BOS);
    joiner_->add_span(state);
    joiner_->add(MORPHLM_EOS);
    features->set_value(log10_id_, joiner_->join(nullptr).log10);
  }

 protected:
  void TraversalFeaturesImpl(const SentenceMetadata&, const HG::Edge& edge, const std::vector<const void*>& antecedents,
                             SparseVector<double>* features, SparseVector<double>* estimates,
                             void* state) const override {
    for (const WordID symbol : edge.rule_->e()) {
      if (symbol > 0) {
        joiner_->add_word(symbol, [symbol] { return TD::Convert(symbol); });
      } else {
        joiner_->add_span(antecedents[-symbol]);
      }
    }
    const morphlm_score score = joiner_->join(state);
    if (score.log10) features->set_value(log10_id_, score.log10);
    if (score.oov) features->set_value(oov_id_, score.oov);
    estimates->set_value(log10_id_, score.estimate);
  }

 private:
  const ModelHandle model_;
  const int log10_id_, oov_id_;
  std::unique_ptr<Joiner> joiner_;
};

FeatureFunction* create(const std::string& parameters) {
  const std::string usage = "cdec's feature takes model=MODEL [name=NAME] [terms=FILE], not '" + parameters + "'";
  std::string model, name = "MorphLM", terms, key;
  std::istringstream in(parameters);
  while (std::getline(in >> std::ws, key, '=')) {
    if (key != "model" && key != "name" && key != "terms") stop_decoder(usage);
    in >> std::quoted(key == "model" ? model : key == "name" ? name : terms);
    if (!in) stop_decoder(usage);
  }
  if (model.empty()) stop_decoder(usage);
  if (name.empty() || name.find_first_of(" =;") != std::string::npos) {
    stop_decoder("'" + name + "' cannot be the name of a feature in cdec's weights");
  }
  return new CdecFeature(model, name, terms);
}

}  // namespace
}  // namespace morphlm

extern "C" __attribute__((visibility("default"))) FeatureFunction* create_ff(const std::string& parameters) {
  return morphlm::create(parameters);
}
