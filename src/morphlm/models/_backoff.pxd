from libc.stdint cimport uint8_t, uint32_t
from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.models._text cimport string_view

cdef extern from "core/backoff/model.h" namespace "morphlm" nogil:
    cdef cppclass BackoffWords:
        uint32_t find(string_view)
        const string& spellings()

    cdef cppclass BackoffState:
        size_t length
        uint32_t* words
        float* backoffs

    cdef struct BackoffScore:
        float log10
        uint8_t length
        bint unknown, unseen

    cdef cppclass NgramSlot:
        pass

    cdef cppclass BackoffModel:
        const vector[NgramSlot]& slots() const
        size_t order() const
        const BackoffWords& words() const
        void start(bint, BackoffState&) const
        BackoffScore score(BackoffState&, string_view, BackoffState&) const
        float total "score_sentence"(string_view, bint, bint) const
        float score_sentence(string_view, bint, bint, vector[BackoffScore]*) except +
        BackoffScore score_ngram(string_view*, size_t)


cdef class Table:
    cdef shared_ptr[BackoffModel] model
