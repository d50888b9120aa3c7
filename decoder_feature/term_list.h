// Reads a list of terms for morphlm_with_terms. It takes the plain lines of morphlm.text.term_list, and no tables.
#pragma once

#include "core/engine/language_model.h"
#include "core/engine/terms/term.h"

namespace morphlm {

// The terms as the model spells them. Throws std::invalid_argument, which names the line.
std::vector<Term> read_term_list(std::string_view list, const LanguageModel& model);

}  // namespace morphlm
