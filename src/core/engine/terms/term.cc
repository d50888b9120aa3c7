#include "core/engine/terms/term.h"

#include <stdexcept>
#include <unordered_map>

#include "core/engine/words.h"

namespace morphlm {
namespace {

Words split(std::string_view text) {
  Words words;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) words.push_back(word);
  return words;
}

[[noreturn]] void refuse_over(const std::string& what, size_t limit) {
  throw std::invalid_argument("has more than " + std::to_string(limit) + " " + what);
}

}  // namespace

void check_term(const Term& term) {
  if (!(term.strength > 0 && term.strength <= kMaxStrength)) {
    throw std::invalid_argument("needs a strength above 0, and of at most " + std::to_string(kMaxStrength));
  }
  if (term.spellings.empty()) throw std::invalid_argument("is blank");
  if (term.spellings.size() > 1 + kMaxGivenForms) refuse_over("forms", kMaxGivenForms);
  for (const std::string& spelling : term.spellings) {
    const Words words = split(spelling);
    if (words.empty()) throw std::invalid_argument("is blank, or has a blank form");
    if (words.size() > kMaxTermTokens) refuse_over("tokens", kMaxTermTokens);
    if (spelling.size() > kMaxTermBytes) refuse_over("bytes", kMaxTermBytes);
    for (const std::string_view word : words) {
      if (is_marker(word)) throw std::invalid_argument("has the marker " + std::string(word));
    }
  }
}

std::vector<TermTokens> tokens_of(const std::vector<Term>& terms, bool of_words) {
  if (terms.size() > kMaxTerms) throw std::invalid_argument("a list may have at most " + std::to_string(kMaxTerms) + " terms");
  std::vector<TermTokens> found;
  std::unordered_map<std::string_view, size_t> places;
  for (const Term& term : terms) {
    check_term(term);
    const size_t length = split(term.spellings[0]).size();
    for (const std::string& spelling : term.spellings) {
      const Words words = split(spelling);
      const std::string& name = of_words && words.size() == length ? term.spellings[0] : spelling;
      const auto [entry, is_new] = places.try_emplace(name, found.size());
      if (is_new) found.push_back({name, std::vector<std::vector<std::string>>(words.size()), 0, true});
      TermTokens& own = found[entry->second];
      own.strength = std::max(own.strength, term.strength);
      if (of_words && !term.is_exact && name == term.spellings[0]) own.is_exact = false;
      for (size_t i = 0; i < words.size(); ++i) {
        std::vector<std::string>& given = own.tokens[i];
        if (std::find(given.begin(), given.end(), words[i]) == given.end()) given.emplace_back(words[i]);
      }
    }
  }
  return found;
}

}  // namespace morphlm
