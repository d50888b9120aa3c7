// A morphlm model inside whisper.cpp's beam search. docs/whisper-cpp.md is its manual.
#pragma once

#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "morphlm.h"
#include "whisper.h"

namespace morphlm {

// For one call of whisper_full or whisper_full_parallel at a time. The model must outlive it. Failures are std::runtime_error.
class WhisperFusion {
 public:
  // `language` is Whisper's code for that of the model, such as "cs". Speech in any other is left alone.
  WhisperFusion(whisper_context* whisper, morphlm_model* model, const char* language)
      : model_(model), language_(whisper_lang_id(language)) {
    if (language_ < 0) throw std::runtime_error(std::string(language) + " is not one of Whisper's codes for a language");
    spare_ = new_fusion(whisper);
    if (!spare_) throw std::runtime_error(morphlm_error());
    weights = morphlm_default_weights(spare_.get());
  }

  morphlm_weights weights;

  // Sets the callback, and five beams if the search is greedy: that cannot take back a piece that the model has misjudged.
  // Call it once the other parameters are set.
  void attach(whisper_full_params& params) {
    if (params.strategy == WHISPER_SAMPLING_GREEDY) {
      params.strategy = WHISPER_SAMPLING_BEAM_SEARCH;
      params.beam_search.beam_size = 5;
    }
    translates_ = params.translate;
    no_speech_threshold_ = params.no_speech_thold;
    params.logits_filter_callback_user_data = this;
    params.logits_filter_callback = [](whisper_context* whisper, whisper_state* state, const whisper_token_data* tokens,
                                       int count, float* logits, void* self) {
      static_cast<WhisperFusion*>(self)->filter(whisper, state, tokens, count, logits);
    };
  }

  // Call it after each recording. The callback cannot stop whisper.cpp, so this throws if the model failed, as a server may.
  void finish() {
    if (!spare_ && !searches_.empty()) spare_ = searches_.begin()->second.fusion;
    searches_.clear();
    std::string failure;
    failure.swap(failure_);
    if (!failure.empty()) throw std::runtime_error(failure);
  }

 private:
  using Fusion = std::shared_ptr<morphlm_fusion>;

  struct Search {
    Fusion fusion;
    bool is_left_alone;  // in its present window
  };

  Fusion new_fusion(whisper_context* whisper) const {
    std::vector<morphlm_spelling> spellings;
    for (whisper_token token = 0; token < whisper_token_eot(whisper); ++token) {
      const char* const text = whisper_token_to_str(whisper, token);
      spellings.push_back({text, std::strlen(text)});
    }
    return {morphlm_open_fusion(model_, spellings.data(), spellings.size(), whisper_token_eot(whisper)), morphlm_close_fusion};
  }

  void filter(whisper_context* whisper, whisper_state* state, const whisper_token_data* tokens, int count, float* logits) {
    const std::lock_guard<std::mutex> lock(mutex_);
    Search& search = searches_[state];
    if (count == 0) search.is_left_alone = language_written(whisper, state) != language_ || may_be_silent(whisper, state);
    if (search.is_left_alone || !failure_.empty()) return;
    if (!search.fusion) search.fusion = spare_ ? std::move(spare_) : new_fusion(whisper);
    std::vector<uint32_t> written;
    for (int i = 0; i < count; ++i) written.push_back(tokens[i].id);
    if (!search.fusion || !morphlm_fuse(search.fusion.get(), &weights, written.data(), count, logits, whisper_n_vocab(whisper))) {
      failure_ = morphlm_error();
    }
  }

  int language_written(whisper_context* whisper, whisper_state* state) const {
    return translates_ || !whisper_is_multilingual(whisper) ? whisper_lang_id("en") : whisper_full_lang_id_from_state(state);
  }

  // By the logits from which whisper.cpp has just judged that. It skips such a window if it is also unsure of the text, and
  // the model would make invented text look surer.
  bool may_be_silent(whisper_context* whisper, whisper_state* state) const {
    const float* const logits = whisper_get_logits_from_state(state);
    double odds = 0;
    for (int token = 0, all = whisper_n_vocab(whisper); token < all; ++token) {
      odds += std::exp(double{logits[token]} - logits[whisper_token_nosp(whisper)]);
    }
    return 1 / odds > no_speech_threshold_;
  }

  morphlm_model* const model_;
  const int language_;
  Fusion spare_;  // for the first state
  bool translates_ = false;
  float no_speech_threshold_ = 1;
  std::mutex mutex_;
  std::map<whisper_state*, Search> searches_;
  std::string failure_;
};

}  // namespace morphlm
