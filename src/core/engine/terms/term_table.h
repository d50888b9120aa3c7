// A user's terms as a model needs them: the forms of each of their words, and each term's share of the probability.
#pragma once

#include <deque>

#include "core/engine/language_model.h"
#include "core/engine/terms/term.h"

namespace morphlm {

class TermTable {
 public:
  static constexpr std::string_view kSpace = "▁";

  struct Word;

  struct Form {
    const Word* word;
    double prior;
  };

  // The forms that may stand for one token of a term, best first. Terms that have the same token share it.
  struct Paradigm {
    // 0 if it is not among them.
    double prior_of(const Word* word) const {
      for (const Form& form : forms) {
        if (form.word == word) return form.prior;
      }
      return 0;
    }

    std::vector<Form> forms;  // their priors sum to 1
    double share = 0;         // Σ π_t over the terms that start with it
  };

  struct Phrase {
    std::string spelling;
    std::vector<const Paradigm*> tokens;
    std::vector<double> usual;  // the model's own probability of each listed token, after those before it
    double share;               // π_t
  };

  // A spelling that is a form.
  struct Word {
    std::string spelling;
    uint32_t number;
    float log10_alone = 0;  // the model's score with no history
    bool is_unseen = false;
    bool is_inside = false;  // some term goes on after it
    std::vector<const Paradigm*> starts;
    std::vector<const Phrase*> begins;  // those of several tokens
  };

  // Throws as `tokens_of` does.
  TermTable(const LanguageModel& model, const std::vector<Term>& terms);
  TermTable(const TermTable&) = delete;

  // Null unless it is a form.
  const Word* find(std::string_view spelling) const;

  const std::deque<Word>& words() const { return words_; }
  const std::deque<Paradigm>& paradigms() const { return paradigms_; }
  const std::vector<Phrase>& terms() const { return terms_; }
  const std::vector<std::string>& written() const { return written_; }  // of each listed term
  double share() const { return share_; }                      // Σ π_t
  size_t longest() const { return longest_; }                  // in tokens
  bool is_spelt_out() const { return is_spelt_out_; }          // in characters, with kSpace between words
  uint64_t fingerprint() const { return fingerprint_; }

 private:
  struct Source;

  std::vector<Source> list_tokens(const std::vector<TermTokens>& terms);
  void fill_paradigms(const LanguageModel& model, const std::vector<Source>& sources);
  void score_phrases(const LanguageModel& model, const std::vector<TermTokens>& terms);
  void list_unseen_alone();
  void link_words();
  const Word* add_word(std::string_view spelling, float log10_alone, bool is_unseen);

  std::deque<Word> words_;
  std::deque<Paradigm> paradigms_;
  std::vector<Phrase> terms_;
  std::vector<std::string> written_;
  std::vector<uint64_t> slots_;  // of `words_`, laid out as a StringIndex
  double share_ = 0;
  size_t longest_ = 1;
  uint64_t fingerprint_;
  const bool is_spelt_out_;
};

}  // namespace morphlm
