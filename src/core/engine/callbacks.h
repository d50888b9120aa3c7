// A Host and a LanguageModel whose work is done in another language, through plain functions.
#pragma once

#include <unistd.h>

#include <exception>

#include "core/engine/host.h"

namespace morphlm {

// A function returned less than 0. Its own language has the reason.
struct CallbackFailed : std::exception {};

template <class Function, class... Arguments>
int call_back(Function function, Arguments&&... arguments) try {
  const int status = function(arguments...);
  if (status < 0) throw CallbackFailed();
  return status;
} catch (const std::exception&) {
  throw;
} catch (...) {
  // At its exit, Python unwinds a daemon thread. Cython would catch that and so abort the process, so the thread waits here.
  while (true) pause();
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
    if (call_back(provide_, self_, name, kind, is_component, model, refusal)) throw FileError(refusal);
    return model;
  }

 private:
  std::string ask(const char* method, std::string_view text, size_t number = 0) {
    std::string answer;
    if (call_back(ask_, self_, method, text, number, answer)) throw FileError(answer);
    return answer;
  }

  void* const self_;
  const Ask ask_;
  const Provide provide_;
};

// Each function is the method of its name, with the answer as its last argument.
struct ModelCallbacks {
  int (*release)(void* self);  // never fails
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
  ~CallbackModel() override { call_back(calls_.release, self_); }

  void* self() const { return self_; }

  // A served model may be replaced.
  size_t order() const override { return std::max<size_t>(call<size_t>(calls_.order), 1); }
  WordList vocabulary() const override { return call<WordList>(calls_.vocabulary); }

  TokenScores score_ngrams(const Runs& ngrams) const override {
    return of_size(ngrams.size(), call<TokenScores>(calls_.score_ngrams, ngrams));
  }

  TokenScores score_sentences(const Words& sentences, bool bos, bool eos) const override {
    TokenScores scores = call<TokenScores>(calls_.score_sentences, sentences, bos, eos);
    scores.ends = visit_tokens(sentences, bos, eos, [](auto, auto) {});
    const size_t tokens = sentences.empty() ? 0 : scores.ends.back();
    return of_size(tokens, std::move(scores));
  }

  std::vector<double> totals(const Words& sentences, bool bos, bool eos) const override {
    return of_size(sentences.size(), call<std::vector<double>>(calls_.totals, sentences, bos, eos));
  }

  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override {
    if (only_scores_) return LanguageModel::novelty(histories, besides);
    return of_size(histories.size(), call<std::vector<float>>(calls_.novelty, histories, besides));
  }

  Distributions distributions(const Runs& histories) const override {
    return only_scores_ ? LanguageModel::distributions(histories) : call<Distributions>(calls_.distributions, histories);
  }

  std::vector<std::string> draw(const Runs& histories, const std::vector<uint64_t>& seeds) const override {
    if (only_scores_) return LanguageModel::draw(histories, seeds);
    return of_size(seeds.size(), call<std::vector<std::string>>(calls_.draw, histories, seeds));
  }

  std::string draw_unseen(const Words& history, uint64_t seed) const override {
    return only_scores_ ? "" : call<std::string>(calls_.draw_unseen, history, seed);
  }

 private:
  template <class Answer, class Function, class... Arguments>
  Answer call(Function function, const Arguments&... arguments) const {
    Answer answer;
    call_back(function, self_, arguments..., answer);
    return answer;
  }

  // The engine indexes an answer by what it asked, and this one may have come from any server.
  template <class Answer>
  static Answer of_size(size_t size, Answer answer) {
    if (!has_size(answer, size)) throw FileError("a served model gave another number of answers than it was asked for");
    return answer;
  }

  template <class T>
  static bool has_size(const std::vector<T>& answer, size_t size) { return answer.size() == size; }
  static bool has_size(const TokenScores& answer, size_t size) { return answer.log10.size() == size && answer.oov.size() == size; }

  void* const self_;
  const ModelCallbacks calls_;
  const bool only_scores_;
};

}  // namespace morphlm
