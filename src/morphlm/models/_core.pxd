from libc.stdint cimport uint32_t
from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport LanguageModel, Runs, Words, raise_error
from morphlm.engine._text cimport string_view

cdef extern from "core/neural/language_model.h" namespace "morphlm" nogil:
    cdef cppclass ModelFile:
        string_view bytes() const
        bint has(string) const
        string_view section(string) except +raise_error

    cdef cppclass Factors:
        float find(string_view, vector[uint32_t]&) except +

    cdef cppclass Shape:
        uint32_t order, width, words

    cdef cppclass Model:
        ModelFile file
        Shape shape
        Factors factors

    cdef cppclass NeuralLanguageModel:
        shared_ptr[Model] model
        void likeliest(Words&, const uint32_t*, size_t, size_t, float*) except +
        void describe(Runs&, float*) except +


cdef class CoreModel:
    cdef LanguageModel binding  # which holds the two below
    cdef NeuralLanguageModel* neural
    cdef Model* model
