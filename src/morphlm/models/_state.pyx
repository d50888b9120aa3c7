# cython: auto_pickle=False
"""The state of word-by-word scoring. It is written in place, so a step allocates nothing."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport Py_EQ, Py_GE, Py_GT, Py_LT, Py_NE
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy, memmove
from libcpp.vector cimport vector

from morphlm.engine._text cimport bytes_of, string_view, views_of

cdef extern from "core/file/hash.h" namespace "morphlm":
    uint64_t hash_bytes(string_view)


@cython.no_gc
cdef class State:
    """What a model needs of the words so far. Equal states give equal scores to whatever follows."""

    def __cinit__(self):
        self.data, self.capacity = self.near, sizeof(self.near)

    def __init__(self):
        self.resize(WORDS, 0)

    def __dealloc__(self):
        if self.data != <char*>self.near:
            PyMem_Free(self.data)

    cdef char* resize(self, Kind kind, size_t size) except NULL:
        """Returns the bytes to be written. A size of 0 is no context, to every kind of model."""
        cdef char* larger
        if size > self.capacity:
            larger = <char*>PyMem_Malloc(size)
            if not larger:
                raise MemoryError
            if self.data != <char*>self.near:
                PyMem_Free(self.data)
            self.data, self.capacity = larger, size
        if self.kind == FOREIGN:
            self.foreign = self.blank = None
        self.kind, self.size, self.words = kind, size, 0
        return self.data

    cdef void hold(self, foreign, blank) noexcept:
        self.kind, self.size, self.words = FOREIGN, 0, 0
        self.foreign, self.blank = foreign, blank

    cdef bint is_empty(self) except -1:
        return self.foreign == self.blank if self.kind == FOREIGN else self.size == 0

    cdef bint is_of(self, Kind kind) except -1:
        """If it is not, it must be no context."""
        if self.kind != kind and not self.is_empty():
            raise TypeError("the state was written by another kind of model")
        return self.kind == kind

    cdef size_t last_words(self, size_t most, string_view* words) noexcept:
        """Returns how many it gave. They last until the state is written."""
        cdef size_t skipped = self.words - min(most, self.words), size, i
        cdef const char* at = self.data
        for i in range(self.words):
            memcpy(&size, at, sizeof(size))
            if i >= skipped:
                words[i - skipped] = string_view(at + sizeof(size), size)
            at += sizeof(size) + size
        return self.words - skipped

    cdef int set_words(self, const string_view* words, size_t count) except -1:
        """They may start with this state's own `last_words`."""
        cdef size_t total = count * sizeof(size_t), size, i
        for i in range(count):
            total += words[i].size()
        cdef bytes kept
        cdef char* at = self.data
        if total > self.capacity:  # growing would free the words
            at = kept = bytes(total)
        for i in range(count):
            size = words[i].size()
            memcpy(at, &size, sizeof(size))
            memmove(at + sizeof(size), words[i].data(), size)
            at += sizeof(size) + size
        if total > self.capacity:
            memcpy(self.resize(WORDS, total), at - total, total)
        self.resize(WORDS, total)
        self.words = count
        return 0

    cdef object value(self):
        """As it is pickled and ordered. No context is ()."""
        if self.is_empty():
            return ()
        if self.kind != WORDS:
            return self.foreign if self.kind == FOREIGN else self.data[:self.size]
        cdef vector[string_view] words = vector[string_view](self.words)
        self.last_words(self.words, words.data())
        return tuple([bytes_of(word) for word in words])

    cdef int set_value(self, value) except -1:
        cdef vector[string_view] words
        if isinstance(value, tuple):
            held = views_of(value, words)
            self.set_words(words.data(), words.size())
        elif isinstance(value, bytes):
            memcpy(self.resize(TABLE, len(value)), <const char*>value, len(value))
        else:
            self.hold(value, ())
        return 0

    @property
    def _value(self):
        return self.value()

    @_value.setter
    def _value(self, value):
        self.set_value(value)

    def __getstate__(self):
        """As if `_value` were a slot, beside whatever a subclass has."""
        state = object.__getstate__(self)
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        return attributes, {**slots, "_value": self.value()}

    def __richcmp__(self, other, int operation):
        if not isinstance(other, State):
            return NotImplemented
        if are_equal(self, other):
            return operation != Py_NE and operation != Py_LT and operation != Py_GT
        if operation == Py_EQ or operation == Py_NE:
            return operation == Py_NE
        return is_before(self, other) != (operation == Py_GT or operation == Py_GE)

    def __hash__(self):
        if self.kind == FOREIGN and not self.is_empty():
            return hash(self.foreign)
        return <Py_hash_t>hash_bytes(string_view(self.data, self.size))

    def __copy__(self):
        cdef State copy = State.__new__(State)
        memcpy(copy.resize(self.kind, self.size), self.data, self.size)
        copy.words, copy.foreign, copy.blank = self.words, self.foreign, self.blank
        return copy

    def __deepcopy__(self, memo=None):
        return State.__copy__(self)


cdef bint are_equal(State one, State other) except -1:
    if one.kind != other.kind:
        return one.is_empty() and other.is_empty()
    if one.kind == FOREIGN:
        return type(one.foreign) is type(other.foreign) and one.foreign == other.foreign
    return one.size == other.size and memcmp(one.data, other.data, one.size) == 0


cdef bint is_before(State one, State other) except -1:
    first, second = one.value(), other.value()
    return first < second if type(first) is type(second) else isinstance(first, tuple)
