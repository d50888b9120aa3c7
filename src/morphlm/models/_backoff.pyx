# cython: boundscheck=False, wraparound=False
"""Bindings of the core's back-off model."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libcpp.memory cimport unique_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.models._text cimport string_view, view_of, views_of

import os

import numpy as np

from morphlm.errors import ModelError

cdef extern from *:
    """
    #include "core/file/mapping.h"
    static std::string fault_in_file() {
      try { throw; } catch (const morphlm::FileError& error) { return error.what(); } catch (...) { return ""; }
    }
    """
    string fault_in_file()


cdef int raise_model_error() except -1:
    """A message may quote any bytes. The core throws nothing else but for want of memory."""
    cdef bytes message = fault_in_file()
    raise ModelError(message.decode(errors="replace")) if message else MemoryError()


cdef extern from "core/backoff/arpa_reader.h" namespace "morphlm" nogil:
    cdef cppclass ArpaReader:
        ArpaReader(string, bint) except +
        void feed(string_view) except +raise_model_error
        unique_ptr[BackoffModel] finish() except +raise_model_error
        vector[string] warnings()
        size_t line_of(uint32_t)


cdef extern from "core/backoff/drawing.h" namespace "morphlm" nogil:
    cdef cppclass BackoffFollowers:
        BackoffFollowers(const BackoffModel&) except +
        uint32_t draw(const string_view*, size_t, uint64_t) except +


cdef class Followers:
    cdef Table table  # which holds the model
    cdef unique_ptr[BackoffFollowers] followers
    cdef list spellings

    def __cinit__(self, Table table not None):
        self.table, self.spellings = table, table.spellings().split(b"\n")
        with nogil:
            self.followers.reset(new BackoffFollowers(table.model.get()[0]))

    def draw(self, history, uint64_t seed):
        cdef vector[string_view] views
        held = views_of(history, views)
        return self.spellings[self.followers.get().draw(views.data(), views.size(), seed)]


cdef tuple arrays_of(vector[BackoffScore]& tokens):
    log10, oov = np.empty(tokens.size(), np.float32), np.empty(tokens.size(), np.bool_)
    cdef float[::1] numbers = log10
    cdef uint8_t[::1] flags = oov.view(np.uint8)
    cdef size_t i
    for i in range(tokens.size()):
        numbers[i], flags[i] = tokens[i].log10, tokens[i].unseen
    return log10, oov


cdef class Reader:
    cdef unique_ptr[ArpaReader] reader

    def __init__(self, path, bint words_only):
        self.reader.reset(new ArpaReader(os.fsencode(path), words_only))

    def read(self, pieces):
        cdef string_view view
        for piece in pieces:
            held = view_of(piece, &view)
            with nogil:
                self.reader.get().feed(view)
        cdef Table table = Table.__new__(Table)
        table.model.reset(self.reader.get().finish().release())
        return table

    def warnings(self):
        return [warning.decode("utf-8", "replace") for warning in self.reader.get().warnings()]

    def line_of(self, uint32_t word):
        return self.reader.get().line_of(word)


cdef class Table:
    @property
    def order(self):
        return self.model.get().order()

    def spellings(self):
        return self.model.get().words().spellings()

    def slots(self):
        cdef size_t size = self.model.get().slots().size() * sizeof(NgramSlot)
        return (<const char*>self.model.get().slots().data())[:size]

    def knows(self, bytes word not None):
        cdef string_view view
        view_of(word, &view)
        return self.model.get().words().find(view) != 0 or word == b"<unk>"

    def totals(self, sentences, bint bos, bint eos):
        cdef vector[string_view] views
        held = views_of(sentences, views)
        result = np.empty(views.size(), np.float64)
        cdef double[::1] totals = result
        cdef size_t i
        with nogil:
            for i in range(views.size()):
                totals[i] = self.model.get().total(views[i], bos, eos)
        return result

    def score_sentences(self, sentences, bint bos, bint eos):
        cdef vector[string_view] views
        cdef vector[BackoffScore] tokens
        held = views_of(sentences, views)
        result = np.empty(views.size(), np.int64)
        cdef int64_t[::1] ends = result
        cdef size_t i
        with nogil:
            for i in range(views.size()):
                self.model.get().score_sentence(views[i], bos, eos, &tokens)
                ends[i] = tokens.size()
        return *arrays_of(tokens), result

    def score_ngrams(self, words, vector[size_t] lengths):
        cdef vector[string_view] views
        cdef vector[BackoffScore] tokens = vector[BackoffScore](lengths.size())
        held = views_of(words, views)
        cdef size_t i, start = 0
        with nogil:
            for i in range(lengths.size()):
                if not 0 < lengths[i] <= views.size() - start:
                    raise ValueError("the lengths must be above 0, and add up to the number of words")
                tokens[i] = self.model.get().score_ngram(&views[start], lengths[i])
                start += lengths[i]
        return *arrays_of(tokens), np.arange(1, lengths.size() + 1)

    def full_scores(self, sentence, bint bos, bint eos):
        cdef string_view view
        cdef vector[BackoffScore] tokens
        held = view_of(sentence, &view)
        self.model.get().score_sentence(view, bos, eos, &tokens)
        return [(token.log10, token.length, token.unknown) for token in tokens]
