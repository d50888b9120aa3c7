// Reads terms as users list them, for Python, the commands and the decoders. docs/terms.md has the format.
#pragma once

#include "core/engine/language_model.h"
#include "core/engine/letters.h"
#include "core/engine/terms/listed_entries.h"
#include "core/engine/terms/term.h"

namespace morphlm {

// Its spellings are still the list's own, and it is not yet checked.
struct ListedTerm {
  size_t line;
  Term term;
};

struct TermList {
  std::vector<ListedTerm> terms;
  ListEntry header;
};

// Throws ListFault.
TermList read_term_list(std::string_view list);

// One line, on its own.
Term read_term(std::string_view line);

// What a term needs if the model's text came in one case, of which the model has no setting.
Case case_for_terms(const LanguageModel& model);

// In that case, and with each word respelt. Python does this by its own text settings, which also tokenise.
// Throws ListFault if a term is past a limit.
std::vector<Term> spelt_for(const LanguageModel& model, const TermList& list,
                            std::string (*respell)(std::string_view word, const TextSettings& settings));

}  // namespace morphlm
