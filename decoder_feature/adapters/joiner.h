// The C interface as both adapters use it: under the decoder's own word numbers, and stopping the decoder on failure.
// C++11, as the decoders' headers are.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "morphlm.h"

namespace morphlm {

// Neither decoder catches an exception during search, and exit() would run destructors under other threads' feet.
[[noreturn]] inline void stop_decoder(const std::string& reason) {
  std::cout.flush();
  std::fflush(nullptr);
  std::fprintf(stderr, "\nerror: morphlm: %s\n", reason.c_str());
  std::_Exit(EXIT_FAILURE);
}

template <class Result>
Result or_stop(Result result) {
  if (!result) stop_decoder(morphlm_error());
  return result;
}

using ModelHandle = std::shared_ptr<morphlm_model>;

// `terms` is the path of a list of terms, or empty.
inline ModelHandle open_or_stop(const std::string& model, const std::string& terms) {
  const ModelHandle opened(or_stop(morphlm_open(model.c_str())), morphlm_close);
  if (terms.empty()) return opened;
  std::ostringstream contents;
  if (!(contents << std::ifstream(terms, std::ios::binary).rdbuf())) stop_decoder(terms + ": cannot be read, or is empty");
  const std::string list = contents.str();
  morphlm_model* const listed = morphlm_with_terms(opened.get(), list.data(), list.size());
  if (!listed) stop_decoder(terms + ": " + morphlm_error());
  return {listed, morphlm_close};
}

// Gathers the items of one join after another, for one sentence and one thread.
class Joiner {
 public:
  explicit Joiner(const ModelHandle& model) : search_(or_stop(morphlm_begin(model.get())), morphlm_end) {}

  // `number` is the decoder's for the word. `spell()` is called only when the sentence first meets it.
  template <class Spell>
  void add_word(size_t number, Spell spell) {
    if (number >= words_.size()) words_.resize(number + 1);
    if (!words_[number]) {
      const auto& spelling = spell();
      words_[number] = or_stop(morphlm_lookup(search_.get(), spelling.data(), spelling.size()));
    }
    add(words_[number]);
  }

  // An item is filled in place, as copying one that was just written makes the processor wait.
  void add(morphlm_word word) { new_item().word = word; }
  void add_span(const void* state) { new_item().state = state; }

  morphlm_score join(void* state) {
    morphlm_score score;
    or_stop(morphlm_join(search_.get(), items_.data(), items_.size(), state, &score));
    items_.clear();
    return score;
  }

  // In place of `join`, for one that is only likely to come.
  void expect() {
    or_stop(morphlm_expect(search_.get(), items_.data(), items_.size()));
    items_.clear();
  }

 private:
  morphlm_item& new_item() {
    items_.emplace_back();
    return items_.back();
  }

  std::unique_ptr<morphlm_search, void (*)(morphlm_search*)> search_;
  std::vector<morphlm_word> words_;
  std::vector<morphlm_item> items_;
};

}  // namespace morphlm
