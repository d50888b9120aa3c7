#include "core/engine/terms/term_list.h"

#include <locale>
#include <sstream>

#include "core/engine/quote.h"
#include "core/engine/utf8.h"

namespace morphlm {
namespace {

double strength_in(std::string_view number) {
  if (number.empty()) return 1;
  std::string digits;
  for (number.remove_prefix(number[0] == '"'); !number.empty();) digits += narrowed(take_character(number));
  std::replace(digits.begin(), digits.end(), ',', '.');
  std::istringstream in(digits);
  in.imbue(std::locale::classic());
  double strength = 0;
  in >> strength;
  return strength;
}

Term term_of(const ListEntry& entry) {
  std::string_view text = unquoted(entry.text);
  Term term;
  term.strength = strength_in(entry.number);
  term.is_exact = starts_with(text, "=");
  text.remove_prefix(term.is_exact);
  for (size_t start = 0, end; start <= text.size(); start = end + 1) {
    end = std::min(text.find('|', start), text.size());
    term.spellings.emplace_back(stripped(text.substr(start, end - start)));
    term.written += (start ? " " : "") + term.spellings.back();
  }
  return term;
}

void refuse_columns(const std::vector<ListEntry>& entries) {
  std::vector<ListEntry> bare;
  std::optional<ListEntry> wrong;
  for (const ListEntry& entry : entries) {
    if (!wrong && entry.text.find('\t') != entry.text.npos) wrong = entry;
    const std::string_view inside = unquoted(entry.text);
    if (inside == entry.text || inside.find('"') != inside.npos) bare.push_back(entry);
  }
  if (!wrong) wrong = row_of_table(bare, ",;");
  if (!wrong) return;
  throw ListFault(wrong->line, "expected one term, found " + quote(wrong->text) +
                                   ". Give each line one term and at most one number, and put a term that has a comma in double quotes.");
}

// As in `Praha 10` and `10 Praha`.
bool has_number_beside(const ListEntry& entry) {
  const std::string_view text = entry.text;
  const size_t first = text.find_first_not_of("0123456789."), last = text.find_last_not_of("0123456789.");
  return first != text.npos && ((first > 0 && text[first] == ' ') || (last + 1 < text.size() && text[last] == ' '));
}

}  // namespace

TermList read_term_list(std::string_view list) {
  const auto [entries, header] = read_entries(list, "\t:;|,=");
  if (entries.empty()) throw ListFault(0, "has no terms");
  refuse_columns(entries);
  if (entries.size() > 1 && std::all_of(entries.begin(), entries.end(), has_number_beside)) {
    throw ListFault(entries[0].line, "every line has a number beside it, which may be a strength. Write a strength as "
                                     "term:10, and put a term that has a number in double quotes.");
  }
  TermList found{{}, header};
  for (const ListEntry& entry : entries) found.terms.push_back({entry.line, term_of(entry)});
  return found;
}

Term read_term(std::string_view line) { return term_of(split_weight(stripped(line))); }

Case case_for_terms(const LanguageModel& model) {
  return model.text().lowercase || !model.facts().is_listable ? Case::kMixed : case_of(*model.vocabulary());
}

std::vector<Term> spelt_for(const LanguageModel& model, const TermList& list,
                            std::string (*respell)(std::string_view word, const TextSettings& settings)) {
  const Case own = case_for_terms(model);
  std::vector<Term> terms;
  for (const auto& [line, listed] : list.terms) {
    Term& term = terms.emplace_back(listed);
    for (std::string& spelling : term.spellings) {
      const std::string given = in_case(spelling, own);
      spelling.clear();
      std::string_view rest = given;
      for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
        spelling += (spelling.empty() ? "" : " ") + respell(word, model.text());
      }
    }
    try {
      check_term(term);
    } catch (const std::invalid_argument& fault) {
      throw ListFault(line, "the term " + quote(listed.spellings[0]) + " " + fault.what());
    }
  }
  return terms;
}

}  // namespace morphlm
