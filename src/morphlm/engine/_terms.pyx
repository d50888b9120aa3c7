# cython: auto_pickle=False
"""The bindings of core/engine/terms."""

from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport CoreLanguageModel, LanguageModel, SharedModel, bound, raise_error
from morphlm.engine._text cimport bytes_of, string_view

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

cdef extern from "core/engine/terms/term_list.h" namespace "morphlm" nogil:
    cdef enum class Case:
        pass

    cdef cppclass ListEntry:
        size_t line
        string_view text, number

    cdef cppclass EntryList:
        vector[ListEntry] entries
        ListEntry header

    cdef cppclass ListedTerm:
        size_t line
        Term term

    cdef cppclass TermList:
        vector[ListedTerm] terms
        ListEntry header

    TermList core_read_term_list "morphlm::read_term_list"(string_view) except +
    Term core_read_term "morphlm::read_term"(string_view) except +
    EntryList core_read_words "morphlm::read_words"(string_view) except +
    bint core_names_columns "morphlm::names_columns"(vector[string]&) except +
    Case core_case_for_terms "morphlm::case_for_terms"(CoreLanguageModel&) except +raise_error
    string core_in_case "morphlm::in_case"(string_view, Case) except +

MAX_TERMS = kMaxTerms


cdef str decoded(bytes text):
    return text.decode("utf-8", "surrogateescape")


cdef tuple fields_of(Term& term):
    spellings = [decoded(spelling) for spelling in term.spellings]
    return spellings[0], term.strength, spellings[1:], term.is_exact


def read_term_list(bytes contents not None):
    cdef TermList found = core_read_term_list(string_view(contents, len(contents)))
    terms = [(found.terms[i].line, fields_of(found.terms[i].term)) for i in range(found.terms.size())]
    return terms, (found.header.line, decoded(bytes_of(found.header.text)))


def read_term(bytes line not None):
    cdef Term term = core_read_term(string_view(line, len(line)))
    return fields_of(term)


def read_words(bytes contents not None):
    cdef EntryList found = core_read_words(string_view(contents, len(contents)))
    words = [(decoded(bytes_of(entry.text)), entry.number.size() > 0) for entry in found.entries]
    return words, (found.header.line, decoded(bytes_of(found.header.text)))


def names_columns(fields):
    return core_names_columns([field.encode("utf-8", "surrogateescape") for field in fields])


def case_for_terms(LanguageModel binding not None):
    return <int>core_case_for_terms(binding.model[0])


def in_case(int case, str text not None):
    cdef bytes encoded = text.encode("utf-8", "surrogateescape")
    return decoded(core_in_case(string_view(encoded, len(encoded)), <Case>case))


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
