from libcpp.memory cimport shared_ptr

cdef extern from "core/search/words/word_scores.h" namespace "morphlm" nogil:
    cdef cppclass CoreTables "morphlm::WordTables":
        pass


cdef class WordTables:
    cdef shared_ptr[CoreTables] tables  # which calls the two below, so whatever uses it must hold this object
    cdef object cut, settings
