// Prints a line of text for each recording, which holds 32-bit floats at 16 kHz. See docs/whisper-cpp.md.
#include <fstream>
#include <iostream>
#include <iterator>

#include "morphlm_whisper.h"

static std::string contents(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(std::string(path) + ": cannot be read");
  return {std::istreambuf_iterator<char>(file), {}};
}

template <class T>
static T* opened(T* model) {
  if (!model) throw std::runtime_error(morphlm_error());
  return model;
}

int main(int argc, char** argv) try {
  if (argc < 6) throw std::runtime_error("give WHISPER.bin LANGUAGE MODEL TERMS RECORDING..., with - for no model or no terms");
  whisper_log_set([](ggml_log_level level, const char* text, void*) { std::cerr << (level == GGML_LOG_LEVEL_ERROR ? text : ""); }, nullptr);
  whisper_context_params context = whisper_context_default_params();
  context.flash_attn = false;  // which is slower without a GPU
  whisper_context* whisper = whisper_init_from_file_with_params(argv[1], context);
  if (!whisper) return 1;
  whisper_full_params params = whisper_full_default_params(WHISPER_SAMPLING_BEAM_SEARCH);
  params.language = argv[2];
  params.print_progress = false;
  if (const char* threads = std::getenv("OMP_NUM_THREADS")) params.n_threads = std::max(std::atoi(threads), 1);

  std::unique_ptr<morphlm::WhisperFusion> fusion;
  if (argv[3] != std::string("-")) {
    morphlm_model* model = opened(morphlm_open(argv[3]));
    if (argv[4] != std::string("-")) {
      const std::string list = contents(argv[4]);
      model = opened(morphlm_with_terms(model, list.data(), list.size()));
    }
    fusion = std::make_unique<morphlm::WhisperFusion>(whisper, model, argv[2]);
    fusion->attach(params);
  } else if (argv[4] != std::string("-")) {
    throw std::runtime_error("terms need a model");
  }

  for (int i = 5; i < argc; ++i) {
    const std::string bytes = contents(argv[i]);
    std::vector<float> samples(bytes.size() / sizeof(float));
    std::memcpy(samples.data(), bytes.data(), samples.size() * sizeof(float));
    if (whisper_full(whisper, params, samples.data(), samples.size())) return 1;
    if (fusion) fusion->finish();
    for (int segment = 0; segment < whisper_full_n_segments(whisper); ++segment) std::cout << whisper_full_get_segment_text(whisper, segment);
    std::cout << std::endl;
  }
  whisper_free(whisper);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
