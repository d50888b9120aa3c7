// One step of a search, through the callbacks. The arguments are a model, its language and the tokens so far.
// The logits come on the standard input, and leave on the standard output.
#include <cstdio>

#include "morphlm_whisper.h"

int main(int argc, char** argv) {
  morphlm::WhisperFusion fusion(nullptr, morphlm_open(argv[1]), argv[2]);
  whisper_full_params params{};
  params.max_initial_ts = 1;
  fusion.attach(params);
  std::vector<whisper_token_data> tokens;
  for (int i = 3; i < argc; ++i) tokens.push_back({std::stoi(argv[i])});
  std::vector<float> logits(whisper_n_vocab(nullptr));
  if (std::fread(logits.data(), sizeof(float), logits.size(), stdin) != logits.size()) return 1;
  params.encoder_begin_callback(nullptr, nullptr, params.encoder_begin_callback_user_data);
  params.logits_filter_callback(nullptr, nullptr, tokens.data(), tokens.size(), logits.data(), params.logits_filter_callback_user_data);
  fusion.finish();
  std::fwrite(logits.data(), sizeof(float), logits.size(), stdout);
}
