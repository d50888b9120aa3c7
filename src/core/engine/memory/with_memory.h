// A model that favours the words of a Document. Its vocabulary stays the model's, and its scores follow the document.
#pragma once

#include "core/engine/language_model.h"
#include "core/engine/memory/document.h"

namespace morphlm {

// Takes a pass over the vocabulary, so documents of one model should share the result.
std::shared_ptr<const WordFacts> word_facts_of(const Distributions& unigrams);

SharedModel with_memory(SharedModel model, std::shared_ptr<const Document> document);

// log10 P'(w | h), from log10 P(w | h).
float with_shares(float log10, Document::Shares shares);

}  // namespace morphlm
