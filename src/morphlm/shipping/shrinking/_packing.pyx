# cython: boundscheck=False, wraparound=False
"""Bindings of the writing side of src/core/file/packed/parts.h."""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint32_t
from libcpp.string cimport string
from libcpp.vector cimport vector

import numpy as np

cdef extern from "core/file/packed/parts.h" namespace "morphlm" nogil:
    double kUnigramStep "morphlm::PackedWords::kUnigramStep"
    double kCountStep
    int kPackedUnflaggedCost
    int kLevels "morphlm::RowCoder::kLevels"
    int kLargest "morphlm::RowCoder::kLargest"
    float row_step "morphlm::RowCoder::step"(int)
    float bias_step(uint32_t, uint32_t)

    cdef cppclass Coder:
        string finish() except +

    void code_strings(Coder&, vector[string]&, size_t) except +
    uint32_t code_biases(Coder&, uint32_t, vector[int32_t]&, const uint32_t*) except +

    cdef cppclass PackedWords:
        vector[string] spellings
        vector[uint32_t] counts, parents
        vector[int32_t] unigrams
        void code(Coder&, size_t, size_t) except +

    cdef cppclass RowCoder:
        int code(Coder&, int, int16_t*, size_t) except +

    cdef cppclass PackedTrie:
        vector[uint32_t] history, suffix
        void code(Coder&, size_t) except +

    void code_counts(Coder&, const PackedTrie&, vector[int32_t]&) except +

UNFLAGGED_COST = kPackedUnflaggedCost
UNIGRAM_STEP = kUnigramStep
COUNT_STEP = kCountStep
LARGEST_NUMBER = kLargest
ROW_STEPS = np.array([row_step(level) for level in range(kLevels)], np.float32)


def pack_strings(vector[string] strings):
    cdef Coder coder
    code_strings(coder, strings, strings.size())
    return coder.finish()


def pack_words(spellings, counts, parents, unigrams):
    cdef Coder coder
    cdef PackedWords packed
    packed.spellings, packed.counts = spellings, counts.tolist()
    packed.parents, packed.unigrams = parents.tolist(), unigrams.tolist()
    packed.code(coder, len(spellings), parents.max() + 1)
    return coder.finish()


def pack_biases(uint32_t fineness, biases, const uint32_t[::1] counts):
    cdef Coder coder
    step = np.array([bias_step(fineness, count) for count in counts], np.float32)
    cdef vector[int32_t] steps = np.rint(biases / step).astype(np.int32).tolist()
    code_biases(coder, fineness, steps, &counts[0])
    return coder.finish()


def pack_rows(const uint8_t[::1] levels, int16_t[:, ::1] numbers):
    cdef Coder coder
    cdef RowCoder rows
    cdef Py_ssize_t row
    with nogil:
        for row in range(levels.shape[0]):
            rows.code(coder, levels[row], &numbers[row, 0], numbers.shape[1])
    return coder.finish()


def pack_trie(trie, vector[int32_t] steps=()):
    cdef Coder coder
    cdef PackedTrie packed
    packed.history, packed.suffix = trie.history.tolist(), trie.suffix.tolist()
    packed.code(coder, trie.words)
    code_counts(coder, packed, steps)
    return coder.finish()
