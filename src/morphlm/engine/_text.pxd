"""A user's text as the core takes it: the bytes of `morphlm.text.sentences.encode`, copied as little as possible."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libcpp.vector cimport vector

cdef extern from "<string_view>" namespace "std" nogil:
    cdef cppclass string_view:
        string_view()
        string_view(const char*, size_t)
        const char* data()
        size_t size()
        int compare(const char*)

cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT(object)
    bint PyUnicode_IS_COMPACT_ASCII(object)

cdef struct WordRoom:
    char[192] bytes


cdef inline object view_of(text, string_view* view):
    """Sets `view` to the bytes of a text, and returns the object that holds them.

    PyUnicode_AsUTF8 would leave a copy in each of the user's strings for as long as it lives.
    """
    if isinstance(text, str):
        if PyUnicode_IS_COMPACT_ASCII(text):
            view[0] = string_view(<const char*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))
            return text
        text = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape")
    elif not isinstance(text, bytes):
        raise TypeError(f"expected str or bytes, not {type(text).__name__}")
    view[0] = string_view(PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))
    return text


cdef inline list views_of(texts, vector[string_view]& views):
    """The views last as long as the list, which no other thread can change."""
    cdef string_view view
    cdef list held = []
    for text in texts:
        held.append(view_of(text, &view))
        views.push_back(view)
    return held


cdef inline object view_of_word(word, string_view* view, WordRoom* room):
    """`view_of`, which allocates nothing for a short word of the Basic Multilingual Plane: that goes to `room`."""
    if not isinstance(word, str) or PyUnicode_IS_COMPACT_ASCII(word) or not PyUnicode_IS_COMPACT(word):
        return view_of(word, view)
    cdef size_t length = PyUnicode_GET_LENGTH(word), kind = PyUnicode_KIND(word), i
    if kind == 4 or 3 * length > sizeof(WordRoom):
        return view_of(word, view)
    cdef const void* letters = PyUnicode_DATA(word)
    cdef char* at = room.bytes
    cdef uint32_t letter, wide
    for i in range(length):
        letter = (<const uint8_t*>letters)[i] if kind == 1 else (<const uint16_t*>letters)[i]
        if letter < 0x800:  # with no branch, as accents fall where a processor cannot guess
            wide = letter >= 0x80
            at[0] = <char>(letter ^ ((letter ^ (0xC0 | letter >> 6)) & -wide))
            at[1] = <char>(0x80 | letter & 0x3F)
            at += 1 + wide
        elif 0xD800 <= letter < 0xE000:
            return view_of(word, view)
        else:
            at[0] = <char>(0xE0 | letter >> 12)
            at[1] = <char>(0x80 | letter >> 6 & 0x3F)
            at[2] = <char>(0x80 | letter & 0x3F)
            at += 3
    view[0] = string_view(room.bytes, at - <char*>room.bytes)
    return None


cdef inline bytes bytes_of(string_view view):
    return PyBytes_FromStringAndSize(view.data(), view.size())
