// A morphlm model inside whisper.cpp's beam search. docs/whisper-cpp.md is its manual.
#pragma once

#include <algorithm>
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

  // Sets the callbacks, and five beams if the search is greedy: that cannot take back a piece that the model has misjudged.
  // Call it once the other parameters are set.
  void attach(whisper_full_params& params) {
    if (params.strategy == WHISPER_SAMPLING_GREEDY) {
      params.strategy = WHISPER_SAMPLING_BEAM_SEARCH;
      params.beam_search.beam_size = 5;
    }
    translates_ = params.translate;
    latest_start_ = params.max_initial_ts;
    if (params.logits_filter_callback_user_data == this) return;
    users_callback_ = params.encoder_begin_callback;
    users_data_ = params.encoder_begin_callback_user_data;
    params.encoder_begin_callback_user_data = params.logits_filter_callback_user_data = this;
    params.encoder_begin_callback = [](whisper_context* whisper, whisper_state* state, void* self) {
      return static_cast<WhisperFusion*>(self)->begin_window(whisper, state);
    };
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

  static constexpr double kTick = 0.02;  // seconds between timestamps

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

  // A window that is left alone stays so when whisper.cpp tries it again.
  bool begin_window(whisper_context* whisper, whisper_state* state) {
    const bool goes_on = !users_callback_ || users_callback_(whisper, state, users_data_);
    const std::lock_guard<std::mutex> lock(mutex_);
    searches_[state].is_left_alone = language_written(whisper, state) != language_;
    return goes_on;
  }

  void filter(whisper_context* whisper, whisper_state* state, const whisper_token_data* tokens, int count, float* logits) {
    const std::lock_guard<std::mutex> lock(mutex_);
    Search& search = searches_[state];
    const bool has_text = std::any_of(tokens, tokens + count, [&](const auto& each) { return each.id < whisper_token_eot(whisper); });
    if (!has_text && hears_no_speech(whisper, logits)) search.is_left_alone = true;
    if (search.is_left_alone || !failure_.empty()) return;
    if (!search.fusion) search.fusion = spare_ ? std::move(spare_) : new_fusion(whisper);
    doubt_skips(whisper, tokens, count, logits);
    doubt_early_end(whisper, tokens, count, logits);
    join_timestamps(whisper, tokens, count, logits);
    std::vector<uint32_t> written;
    for (int i = 0; i < count; ++i) written.push_back(tokens[i].id);
    if (!search.fusion || !morphlm_fuse(search.fusion.get(), &weights, written.data(), count, logits, whisper_n_vocab(whisper))) {
      failure_ = morphlm_error();
    }
  }

  int language_written(whisper_context* whisper, whisper_state* state) const {
    return translates_ || !whisper_is_multilingual(whisper) ? whisper_lang_id("en") : whisper_full_lang_id_from_state(state);
  }

  static double ln_of_sum(const float* first, const float* last) {
    const float highest = *std::max_element(first, last);
    double sum = 0;
    for (; first != last; ++first) sum += std::exp(*first - highest);
    return highest + std::log(sum);
  }

  // Where there is no speech, Whisper's first piece is a guess, or opens a remark such as [music]. The model would turn that
  // into sentences. whisper.cpp does not show its own chance of silence.
  static bool hears_no_speech(whisper_context* whisper, const float* logits) {
    const whisper_token best = std::max_element(logits, logits + whisper_n_vocab(whisper)) - logits;
    if (best >= whisper_token_eot(whisper)) return false;
    const bool is_a_guess = logits[best] - ln_of_sum(logits, logits + whisper_token_eot(whisper)) < std::log(0.15);
    return is_a_guess || std::strpbrk(whisper_token_to_str(whisper, best), "[(*") != nullptr;
  }

  // A letter of two bytes, as in Russian, counts as one. A sign of three is often a syllable, and counts as three.
  static size_t letters_in(const char* text) {
    return std::count_if(text, text + std::strlen(text), [](char byte) { return (byte & 0xE0) != 0xC0; });
  }

  // Whisper skips speech by ending a short segment far too late, and is then vague about the time. whisper.cpp takes a timestamp
  // whenever all of them together are likelier than any piece of text, so no beam would have the words that were said.
  static void doubt_skips(whisper_context* whisper, const whisper_token_data* tokens, int count, float* logits) {
    constexpr double kSpareSeconds = 1, kSecondsALetter = 0.1, kSureShare = 0.1, kNatsASecond = 2, kMostNats = 8;
    size_t letters = 0;
    for (; count && tokens[count - 1].id < whisper_token_eot(whisper); --count) {
      letters += letters_in(whisper_token_to_str(whisper, tokens[count - 1].id));
    }
    const whisper_token start = std::max(whisper_token_beg(whisper), count ? tokens[count - 1].id : 0);
    const long late = start + std::lround((kSpareSeconds + kSecondsALetter * letters) / kTick);
    if (!letters || late >= whisper_n_vocab(whisper)) return;
    float *const first = logits + late, *const last = logits + whisper_n_vocab(whisper);
    const bool is_vague = *std::max_element(first, last) - ln_of_sum(first, last) < std::log(kSureShare);
    for (float* each = first; is_vague && each != last; ++each) *each -= std::min(kNatsASecond * kTick * (each - first), kMostNats);
  }

  // If the text ends after a lone timestamp, whisper.cpp skips the rest of the window. Whisper is sure of such an end when the
  // speech is over. Otherwise a second timestamp has to come, after which the rest is written, or heard in the next window.
  static void doubt_early_end(whisper_context* whisper, const whisper_token_data* tokens, int count, float* logits) {
    constexpr double kSureOdds = 4;
    const whisper_token end = whisper_token_eot(whisper);
    if (count < 2 || tokens[count - 1].id < whisper_token_beg(whisper) || tokens[count - 2].id >= end) return;
    const double of_going_on = ln_of_sum(logits + tokens[count - 1].id, logits + whisper_n_vocab(whisper));
    if (logits[end] - of_going_on < std::log(kSureOdds)) logits[end] = -INFINITY;
  }

  // The best timestamp that may come stands for its neighbours. Otherwise the beams would have the same words, at slightly
  // different times. It must not stand for all: Whisper is vague about the time when it skips speech, and has to pay for that.
  void join_timestamps(whisper_context* whisper, const whisper_token_data* tokens, int count, float* logits) const {
    constexpr whisper_token kNeighbours = 25;  // on each side
    whisper_token first = whisper_token_beg(whisper), last = whisper_n_vocab(whisper);
    if (count == 0 && latest_start_ > 0) last = std::min<long>(last, first + std::lround(latest_start_ / kTick) + 1);
    for (int i = 0; i < count; ++i) first = std::max(first, tokens[i].id);
    float* const best = std::max_element(logits + first, logits + last);
    if (*best == -INFINITY) return;
    first = std::max<whisper_token>(first, best - logits - kNeighbours);
    last = std::min<whisper_token>(last, best - logits + kNeighbours + 1);
    const float of_neighbours = ln_of_sum(logits + first, logits + last);
    std::fill(logits + first, logits + last, -INFINITY);
    *best = of_neighbours;
  }

  morphlm_model* const model_;
  const int language_;
  Fusion spare_;  // for the first state
  whisper_encoder_begin_callback users_callback_ = nullptr;
  void* users_data_ = nullptr;
  bool translates_ = false;
  float latest_start_ = 0;  // in seconds; 0 for any
  std::mutex mutex_;
  std::map<whisper_state*, Search> searches_;
  std::string failure_;
};

}  // namespace morphlm
