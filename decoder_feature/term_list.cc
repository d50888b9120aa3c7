#include "term_list.h"

#include <locale>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "core/engine/utf8.h"
#include "unicode.h"

namespace morphlm {
namespace {

constexpr size_t kWordsSampled = 1000;
constexpr double kStrayShare = 0.005;  // of a vocabulary's words, which may have capitals although its text had none

// The model's, and lower case too if its text came so.
TextSettings settings_for_terms(const LanguageModel& model) {
  TextSettings lowering = model.text();
  lowering.lowercase = true;
  const WordList words = model.vocabulary();
  size_t sampled = 0, cased = 0;
  for (size_t i = 0; i < words->size(); i += 1 + words->size() / kWordsSampled, ++sampled) {
    cased += respell(words->at(i), lowering) != respell(words->at(i), model.text());
  }
  return cased <= kStrayShare * sampled ? lowering : model.text();
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<double> number_in(std::string_view text) {
  std::string digits(trimmed(text));
  std::replace(digits.begin(), digits.end(), ',', '.');
  std::istringstream in(digits);
  in.imbue(std::locale::classic());
  double number;
  return in >> number && in.eof() ? std::optional(number) : std::nullopt;
}

bool has_letter(std::string_view text) {
  return std::any_of(text.begin(), text.end(), [](char c) { return (c & 0x80) || std::isalpha(c, std::locale::classic()); });
}

// Takes it off the line. `10:30` has none.
double take_strength(std::string_view& line) {
  const size_t at = line.find_last_of(":\t");
  if (at == line.npos || (line[at] == ':' && !has_letter(line.substr(0, at)))) return 1;
  const std::optional<double> number = number_in(line.substr(at + 1));
  if (number) line = trimmed(line.substr(0, at));
  return number.value_or(1);
}

Term term_in(std::string_view line, const TextSettings& settings) {
  if (!is_utf8(line) || line.find('\0') != line.npos) throw std::invalid_argument("is not UTF-8");
  Term term;
  term.strength = take_strength(line);
  if (line.find('\t') != line.npos) throw std::invalid_argument("has a tab that no number follows");
  if (line.size() > 2 && line.front() == '"' && line.back() == '"') line = line.substr(1, line.size() - 2);
  term.is_exact = starts_with(line, "=");
  line.remove_prefix(term.is_exact);
  term.written = line;
  for (size_t start = 0; start <= line.size();) {
    std::string_view rest = line.substr(start, line.find('|', start) - start);
    start += rest.size() + 1;
    std::string& spelling = term.spellings.emplace_back();
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) spelling += respell(word, settings) + ' ';
  }
  check_term(term);
  return term;
}

// As in `term<TAB>weight`.
bool is_header(std::string_view line) {
  const size_t tab = line.rfind('\t');
  return tab != line.npos && !number_in(line.substr(tab + 1));
}

}  // namespace

std::vector<Term> read_term_list(std::string_view list, const LanguageModel& model) {
  const TextSettings settings = settings_for_terms(model);
  const Words lines = lines_of(without_bom(list));
  std::vector<Term> terms;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = trimmed(lines[i]);
    if (line.empty() || starts_with(line, "# ") || (i == 0 && is_header(line))) continue;
    try {
      terms.push_back(term_in(line, settings));
    } catch (const std::invalid_argument& fault) {
      throw std::invalid_argument("the term on line " + std::to_string(i + 1) + " " + fault.what());
    }
  }
  return terms;
}

}  // namespace morphlm
