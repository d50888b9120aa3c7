# cython: auto_pickle=False
"""The bindings of core/engine/terms."""

from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport CoreLanguageModel, LanguageModel, SharedModel, WordList, bound, raise_error
from morphlm.engine._text cimport string_view

cdef extern from "core/engine/terms/term_model.h" namespace "morphlm" nogil:
    size_t kMaxTerms

    cdef cppclass Term:
        vector[string] spellings
        double strength
        bint is_exact
        string written

    void check_term(Term&) except +

    cdef cppclass Word "morphlm::TermTable::Word":
        string spelling

    cdef cppclass Form "morphlm::TermTable::Form":
        const Word* word
        double prior

    cdef cppclass Paradigm "const morphlm::TermTable::Paradigm":
        vector[Form] forms

    cdef cppclass Phrase "morphlm::TermTable::Phrase":
        string spelling
        vector[Paradigm*] tokens

    cdef cppclass CoreTable "morphlm::TermTable":
        CoreTable(CoreLanguageModel&, vector[Term]&) except +raise_error
        const Word* find(string_view)
        const vector[Phrase]& terms()

    cdef cppclass TermModel(CoreLanguageModel):
        TermModel(SharedModel, shared_ptr[CoreTable]) except +raise_error

MAX_TERMS = kMaxTerms


def sample_of_vocabulary(LanguageModel binding not None, size_t count):
    cdef WordList words = binding.model.vocabulary()
    return [words.get().at(i) for i in range(0, words.get().size(), 1 + words.get().size() // count)]


cdef class TermTable:
    cdef shared_ptr[CoreTable] table

    def __cinit__(self, LanguageModel binding not None, terms):
        cdef vector[Term] listed
        cdef Term term
        for spellings, strength, is_exact, written in terms:
            term.spellings, term.strength, term.is_exact, term.written = spellings, strength, is_exact, written
            try:
                check_term(term)
            except ValueError as error:
                raise ValueError(listed.size(), str(error)) from None
            listed.push_back(term)
        with nogil:
            self.table.reset(new CoreTable(binding.model[0], listed))

    def added_to(self, LanguageModel binding not None):
        return bound(SharedModel(new TermModel(binding.shared, self.table)))

    def is_form(self, bytes word not None):
        return self.table.get().find(string_view(word, len(word))) != NULL

    def forms(self):
        cdef Phrase phrase
        cdef vector[Form] forms
        found = {}
        for term in range(self.table.get().terms().size()):
            phrase = self.table.get().terms()[term]
            tokens = found[phrase.spelling] = []
            for place in range(phrase.tokens.size()):
                forms = phrase.tokens[place].forms
                tokens.append({forms[i].word.spelling: forms[i].prior for i in range(forms.size())})
        return found
