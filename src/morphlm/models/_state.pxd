from morphlm.engine._text cimport string_view

cdef enum Kind:
    WORDS  # spellings, oldest first, each after its size
    TABLE  # of the core's back-off model: a byte for the length, then the ids, then their weights
    FOREIGN  # an object, such as KenLM's own state


cdef class State:
    cdef Kind kind
    cdef size_t words  # how many, in a state of WORDS
    cdef char* data
    cdef size_t size, capacity
    cdef char[64] near  # `data`, unless that needs more
    cdef object foreign
    cdef object blank  # what `foreign` equals when it is no context

    cdef char* resize(self, Kind kind, size_t size) except NULL
    cdef void hold(self, foreign, blank) noexcept
    cdef bint is_empty(self) except -1
    cdef bint is_of(self, Kind kind) except -1
    cdef size_t last_words(self, size_t most, string_view* words) noexcept
    cdef int set_words(self, const string_view* words, size_t count) except -1
    cdef object value(self)
    cdef int set_value(self, value) except -1
