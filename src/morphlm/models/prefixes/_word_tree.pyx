# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/search/word_tree.h."""

from libc.stdint cimport uint32_t
from libcpp.memory cimport unique_ptr
from libcpp.utility cimport move
from libcpp.vector cimport vector

import numpy as np

cdef extern from "core/search/word_tree.h" namespace "morphlm" nogil:
    cdef cppclass CoreTree "morphlm::WordTree":
        CoreTree(vector[vector[uint32_t]]) except +
        double branch(const float*, const vector[uint32_t]&, double*)


cdef class WordTree:
    cdef unique_ptr[CoreTree] tree
    cdef size_t words, symbols

    def __init__(self, vector[vector[uint32_t]] cuts, size_t symbols):
        for cut in cuts:
            for symbol in cut:
                if symbol >= symbols:
                    raise ValueError("a word is cut into a piece that is not in the vocabulary")
        self.words, self.symbols = cuts.size(), symbols
        self.tree.reset(new CoreTree(move(cuts)))

    cdef const float* checked(self, const float[::1] row) except NULL:
        if <size_t>row.shape[0] != self.words:
            raise ValueError("a row needs a probability for each word")
        return &row[0]

    def branches(self, rows, vector[vector[uint32_t]] paths):
        result = np.zeros((paths.size(), self.symbols + 1))
        cdef double[:, ::1] out = result
        cdef size_t i
        for i in range(paths.size()):
            out[i, self.symbols] = self.tree.get().branch(self.checked(rows[i]), paths[i], &out[i, 0])
        return result
