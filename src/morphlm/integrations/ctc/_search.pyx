# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/search/ctc/beam_search.h."""

from libc.stdint cimport uint32_t
from libcpp.memory cimport shared_ptr, unique_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport raise_error
from morphlm.models.prefixes._word_scores cimport CoreTables, WordTables

from morphlm.errors import MorphlmError

cdef extern from "core/search/ctc/beam_search.h" namespace "morphlm" nogil:
    cdef cppclass CtcLabels:
        vector[string] spellings
        bint has_stops

    cdef cppclass CtcOptions:
        double weight, word_bonus, margin
        size_t beam, alike

    cdef cppclass TimedWord:
        string text
        uint32_t start, end

    cdef cppclass CtcTranscript:
        vector[TimedWord] words
        double score, ctc_ln, log10

    cdef cppclass CtcSearch:
        CtcSearch(CtcLabels, shared_ptr[CoreTables], double) except +raise_error
        void start(CtcOptions&) except +raise_error
        bint feed(const float*, size_t, size_t) except +raise_error
        uint32_t frames()
        size_t hypotheses()
        vector[CtcTranscript] best(size_t, bint) except +raise_error


cdef class Search:
    cdef unique_ptr[CtcSearch] search
    cdef WordTables tables
    cdef size_t width

    def __init__(self, labels, WordTables tables, double unseen_log10):
        cdef CtcLabels columns
        cdef shared_ptr[CoreTables] shared
        columns.spellings, columns.has_stops = labels.spellings, labels.has_stops
        if tables is not None:
            shared = tables.tables
        self.tables, self.width = tables, columns.spellings.size()
        self.search.reset(new CtcSearch(columns, shared, unseen_log10))

    def start(self, double weight, double word_bonus, size_t beam, double margin, size_t alike):
        cdef CtcOptions options
        options.weight, options.word_bonus = weight, word_bonus
        options.beam, options.margin, options.alike = beam, margin, alike
        with nogil:
            self.search.get().start(options)

    def feed(self, const float[:, ::1] rows):
        if not 0 < <size_t>rows.shape[1] <= self.width:
            raise ValueError("a row needs a value for each label")
        cdef bint is_taken
        with nogil:
            is_taken = self.search.get().feed(&rows[0, 0], rows.shape[0], rows.shape[1])
        if not is_taken:
            raise MorphlmError(f"frame {self.search.get().frames()} has NaN or +inf, or nothing but -inf")
        return self.search.get().hypotheses()

    def best(self, size_t count, bint has_ended):
        cdef vector[CtcTranscript] found
        with nogil:
            found = self.search.get().best(count, has_ended)
        return [
            ([(word.text.decode("utf-8", "replace"), word.start, word.end) for word in each.words],
             each.score, each.ctc_ln, each.log10)
            for each in found
        ]
