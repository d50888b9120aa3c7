from morphlm.models._state cimport State
from morphlm.models._text cimport string_view


cdef class Engine:
    cdef object backend
    cdef bint prepares  # whether the text settings have options to apply
    cdef bint cleans
    cdef bint wants_clean_words  # whether `advance` leaves it to the caller to clean its word
    cdef bint is_direct  # whether `knows` is answered without Python

    cdef object view_of_prepared(self, sentence, string_view* view)
    cdef object clean_word(self, word)
    cdef object score(self, sentence, bint bos, bint eos)
    cdef bint knows(self, string_view word) except -1
    cdef int start(self, State state, bint bos) except -1
    cdef object advance(self, State before, word, State after, bint full)
