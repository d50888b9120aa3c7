// What morphlm_whisper.h needs of whisper.cpp, for a Whisper that writes Czech byte by byte.
#pragma once

#include <cstring>

using whisper_token = int;
struct whisper_context;
struct whisper_state;
struct whisper_token_data {
  whisper_token id;
};

enum whisper_sampling_strategy { WHISPER_SAMPLING_GREEDY, WHISPER_SAMPLING_BEAM_SEARCH };
using whisper_encoder_begin_callback = bool (*)(whisper_context*, whisper_state*, void*);

struct whisper_full_params {
  whisper_sampling_strategy strategy;
  struct {
    int beam_size;
  } beam_search;
  bool translate;
  float max_initial_ts;
  whisper_encoder_begin_callback encoder_begin_callback;
  void* encoder_begin_callback_user_data;
  void (*logits_filter_callback)(whisper_context*, whisper_state*, const whisper_token_data*, int, float*, void*);
  void* logits_filter_callback_user_data;
};

inline whisper_token whisper_token_eot(whisper_context*) { return 256; }
inline whisper_token whisper_token_beg(whisper_context*) { return 257; }
inline int whisper_n_vocab(whisper_context*) { return 257 + 1501; }
inline int whisper_is_multilingual(whisper_context*) { return 1; }
inline int whisper_lang_id(const char* code) { return std::strcmp(code, "cs") == 0; }
inline int whisper_full_lang_id_from_state(whisper_state*) { return whisper_lang_id("cs"); }

inline const char* whisper_token_to_str(whisper_context*, whisper_token token) {
  static char texts[256][2];
  texts[token][0] = token;
  return texts[token];
}
