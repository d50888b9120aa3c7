from libc.stdint cimport uint32_t, uint64_t
from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.models._text cimport string_view

cdef extern from "core/neural/scorer.h" namespace "morphlm" nogil:
    cdef cppclass ModelFile:
        string_view bytes() const
        bint has(string) const
        string_view section(string) except +
        uint64_t fingerprint() const

    cdef cppclass Factors:
        float find(string_view, vector[uint32_t]&) except +

    cdef cppclass Word:
        pass

    cdef cppclass Shape:
        uint32_t order, width, words

    cdef cppclass Model:
        ModelFile file
        Shape shape
        Factors factors
        Word word(string_view)
        bint is_oov(Word)

    cdef cppclass FloatCache:
        size_t bytes()

    cdef struct Lookups "morphlm::Normalisers::Lookups":
        uint64_t hits, misses

    cdef cppclass Scorer:
        Scorer(shared_ptr[Model], shared_ptr[FloatCache], bint) except +
        Lookups take_lookups()


cdef class Cache:
    cdef shared_ptr[FloatCache] cache
    cdef readonly uint64_t hits, misses


cdef class _Lease:
    cdef Scorer* scorer


cdef class CoreModel:
    cdef shared_ptr[Model] model
    cdef Cache cache
    cdef bint normalise
    cdef list idle

    cdef _Lease lease(self)
    cdef give_back(self, _Lease lease)
