from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._text cimport string_view

ctypedef vector[string_view] Words

cdef int raise_error() except -1

cdef extern from "core/engine/cache.h" namespace "morphlm" nogil:
    cdef cppclass FloatCache:
        uint64_t hits, misses
        size_t bytes()

cdef extern from "core/engine/language_model.h" namespace "morphlm" nogil:
    cdef cppclass WordList:
        const vector[string]* get() const

    WordList word_list(Words&) except +

    cdef cppclass Runs:
        Words words
        vector[size_t] ends

    cdef cppclass TokenScores:
        vector[float] log10
        vector[uint8_t] oov
        vector[int64_t] ends

    cdef struct FullScore:
        float log10
        size_t length
        bint oov

    cdef cppclass Distributions:
        Distributions()
        Distributions(WordList, size_t) except +
        WordList words
        float* row(size_t)

    cdef cppclass TextSettings:
        string json

    cdef cppclass Facts "morphlm::LanguageModel::Facts":
        string kind
        bint is_open, is_listable
        TextSettings text
        uint64_t fingerprint

    cdef cppclass CoreLanguageModel "morphlm::LanguageModel":
        const Facts& facts() const
        size_t order() except +raise_error
        WordList vocabulary() except +raise_error
        TokenScores score_ngrams(Runs&) except +raise_error
        FullScore score_ngram(const string_view*, size_t) except +raise_error
        bint knows(string_view) except +raise_error
        TokenScores score_sentences(Words&, bint, bint) except +raise_error
        vector[double] totals(Words&, bint, bint) except +raise_error
        vector[FullScore] full_scores(string_view, bint, bint) except +raise_error
        vector[float] novelty(Runs&, WordList&) except +raise_error
        Distributions distributions(Runs&) except +raise_error
        Distributions unigrams() except +raise_error
        vector[string] draw(Runs&, vector[uint64_t]&) except +raise_error
        string draw_unseen(Words&, uint64_t) except +raise_error

    cdef cppclass SharedModel:
        SharedModel()
        SharedModel(CoreLanguageModel*) except +
        CoreLanguageModel* get() const


cdef class Cache:
    cdef shared_ptr[FloatCache] cache


cdef class LanguageModel:
    cdef SharedModel shared
    cdef CoreLanguageModel* model
    cdef WordList listed  # the vocabulary as it last was
    cdef list words  # the same, for Python

    cdef list words_of(self, WordList listed)


cdef LanguageModel bound(SharedModel model)
cdef Runs runs_of(tuple words, lengths, size_t shortest) except *
cdef array_of(const void* data, size_t size, dtype)
cdef tuple arrays_of(TokenScores& scores)
cdef lent(owner, string_view view, bint is_read_only)
