// A Host and a LanguageModel whose work is done in another language, through plain functions.
#pragma once

#include <exception>

#include "core/engine/host.h"

namespace morphlm {

// A function returned less than 0. Its own language has the reason.
struct CallbackFailed : std::exception {};

inline int checked(int status) {
  if (status < 0) throw CallbackFailed();
  return status;
}

// Each function gives 0 and its answer, or 1 and the message of a FileError.
class CallbackHost : public Host {
 public:
  using Ask = int (*)(void* self, const char* method, std::string_view text, size_t number, std::string& answer);
  using Provide = int (*)(void* self, std::string_view name, std::string_view kind, int is_component, SharedModel& model,
                          std::string& refusal);

  CallbackHost(void* self, Ask ask, Provide provide) : self_(self), ask_(ask), provide_(provide) {}

  void notice(const std::string& name, bool is_component) override { ask("notice", name, is_component); }
  void open_file(const std::string& path) override { ask("open_file", path); }
  std::string read(size_t size) override { return ask("read", "", size); }
  void warn(const std::string& line) override { ask("warn", line); }
  std::string inflate(std::string_view stream, size_t most) override { return ask("inflate", stream, most); }
  std::string clean(std::string_view word) override { return ask("clean", word); }
  std::string language_code(const std::string& name) override { return ask("language_code", name); }

  SharedModel provide(const std::string& name, std::string_view kind, bool is_component) override {
    SharedModel model;
    std::string refusal;
    if (checked(provide_(self_, name, kind, is_component, model, refusal))) throw FileError(refusal);
    return model;
  }

 private:
  std::string ask(const char* method, std::string_view text, size_t number = 0) {
    std::string answer;
    if (checked(ask_(self_, method, text, number, answer))) throw FileError(answer);
    return answer;
  }

  void* const self_;
  const Ask ask_;
  const Provide provide_;
};

// Each function is the method of its name, with the answer as its last argument.
struct ModelCallbacks {
  void (*release)(void* self);
  int (*order)(void* self, size_t&);
  int (*vocabulary)(void* self, WordList&);
  int (*score_ngrams)(void* self, const Runs&, TokenScores&);
  int (*score_sentences)(void* self, const Words&, int bos, int eos, TokenScores&);
  int (*totals)(void* self, const Words&, int bos, int eos, std::vector<double>&);
  int (*novelty)(void* self, const Runs&, const WordList&, std::vector<float>&);
  int (*distributions)(void* self, const Runs&, Distributions&);
  int (*draw)(void* self, const Runs&, const std::vector<uint64_t>&, std::vector<std::string>&);
  int (*draw_unseen)(void* self, const Words&, uint64_t, std::string&);
};

// With `only_scores`, the other language gives the vocabulary and scores, and LanguageModel builds the rest on them.
class CallbackModel : public LanguageModel {
 public:
  CallbackModel(Facts facts, void* self, const ModelCallbacks& calls, bool only_scores)
      : LanguageModel(std::move(facts)), self_(self), calls_(calls), only_scores_(only_scores) {}
  ~CallbackModel() override { calls_.release(self_); }

  void* self() const { return self_; }

  size_t order() const override { return call<size_t>(calls_.order); }  // a served model may be replaced
  WordList vocabulary() const override { return call<WordList>(calls_.vocabulary); }
  TokenScores score_ngrams(const Runs& ngrams) const override { return call<TokenScores>(calls_.score_ngrams, ngrams); }

  TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const override {
    return call<TokenScores>(calls_.score_sentences, sentences, bos, eos);
  }

  std::vector<double> totals(const Words& sentences, bool bos, bool eos) const override {
    return call<std::vector<double>>(calls_.totals, sentences, bos, eos);
  }

  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override {
    if (only_scores_) return LanguageModel::novelty(histories, besides);
    return call<std::vector<float>>(calls_.novelty, histories, besides);
  }

  Distributions distributions(const Runs& histories) const override {
    return only_scores_ ? LanguageModel::distributions(histories) : call<Distributions>(calls_.distributions, histories);
  }

  std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const override {
    return only_scores_ ? LanguageModel::draw(histories, seeds) : call<std::vector<std::string>>(calls_.draw, histories, seeds);
  }

  std::string draw_unseen(const Words& history, uint64_t seed) const override {
    return only_scores_ ? "" : call<std::string>(calls_.draw_unseen, history, seed);
  }

 private:
  template <class Answer, class Function, class... Arguments>
  Answer call(Function function, const Arguments&... arguments) const {
    Answer answer;
    checked(function(self_, arguments..., answer));
    return answer;
  }

  void* const self_;
  const ModelCallbacks calls_;
  const bool only_scores_;
};

}  // namespace morphlm
