// Terms as a user lists them, and as tokens.
#pragma once

#include <string>
#include <vector>

namespace morphlm {

constexpr size_t kMaxTerms = 100'000, kMaxTermTokens = 64, kMaxGivenForms = 64, kMaxTermBytes = 1000;
constexpr int kMaxStrength = 1000;

// A word or a phrase, which has been through the model's text settings.
struct Term {
  std::vector<std::string> spellings;  // the listed one, and then any forms that the user gave
  double strength = 1;
  bool is_exact = false;  // no forms are guessed
  std::string written;    // all its spellings as the list has them, capitals included, between spaces
};

struct TermTokens {
  std::string spelling;                          // the first of the term's that these tokens stand for
  std::vector<std::vector<std::string>> tokens;  // the spellings of each
  double strength;
  bool is_exact;
};

// Throws std::invalid_argument past a limit, or if a spelling is blank or has a marker.
void check_term(const Term& term);

// Checks the terms, and cuts them at white space. One that is listed twice comes once, with the greater strength. In a
// model `of_words`, a given form of as many words as its term adds a spelling to each word. Any other is an exact term.
std::vector<TermTokens> tokens_of(const std::vector<Term>& terms, bool of_words);

}  // namespace morphlm
