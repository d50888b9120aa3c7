"""morphlm.h, called as a decoder would, with a failure as a RuntimeError."""

import ctypes
import weakref
from ctypes import c_char_p, c_double, c_size_t, c_uint32, c_void_p
from pathlib import Path

BOS = 1


class Item(ctypes.Structure):
    _fields_ = (("state", c_void_p), ("word", c_uint32))


class Score(ctypes.Structure):
    _fields_ = (("log10", c_double), ("estimate", c_double), ("oov", c_uint32))


class Spelling(ctypes.Structure):
    _fields_ = (("bytes", c_char_p), ("length", c_size_t))


class PieceScore(ctypes.Structure):
    _fields_ = (("log10", c_double), ("term_bonus", c_double), ("words", ctypes.c_int))


def _array(kind, values):
    return (kind * len(values))(*values), c_size_t(len(values))


class Library:
    def __init__(self, folder):
        self.folder = Path(folder)
        self._c = ctypes.CDLL(self.folder / "libmorphlm.so")
        self._c.morphlm_open.restype = self._c.morphlm_begin.restype = self._c.morphlm_with_memory.restype = c_void_p
        self._c.morphlm_with_terms.restype = self._c.morphlm_open_fusion.restype = c_void_p
        self._c.morphlm_error.restype = c_char_p

    def _call(self, name, *arguments):
        if result := getattr(self._c, f"morphlm_{name}")(*arguments):
            return result
        raise RuntimeError(self._c.morphlm_error().decode())

    def open(self, name):
        return c_void_p(self._call("open", str(name).encode()))

    def with_terms(self, model, lines):
        return c_void_p(self._call("with_terms", model, lines, c_size_t(len(lines))))

    def with_memory(self, model):
        return c_void_p(self._call("with_memory", model))

    def remember(self, model, sentence):
        self._call("remember", model, sentence.encode(), c_size_t(len(sentence.encode())))

    def open_fusion(self, model, spellings, end):
        listed = (Spelling * len(spellings))(*(Spelling(each, len(each)) for each in spellings))
        return c_void_p(self._call("open_fusion", model, listed, c_size_t(len(spellings)), end))

    def score_piece(self, fusion, written, piece):
        score = PieceScore()
        self._call("score_pieces", fusion, *_array(c_uint32, written), *_array(c_uint32, [piece]), ctypes.byref(score))
        return score

    def fuse(self, fusion, weights, written, logits):
        changed, count = _array(ctypes.c_float, logits)
        self._call("fuse", fusion, (c_double * 3)(*weights), *_array(c_uint32, written), changed, count)
        return list(changed)

    def search(self, name):
        """`begin`, in a model that only the search keeps open."""
        model = self.open(name)
        try:
            return self.begin(model)
        finally:
            self._c.morphlm_close(model)

    def begin(self, model):
        """A function that joins spellings, word numbers and states, and returns the new state and the score.

        Its attribute `expect` takes the same.
        """
        search, size = c_void_p(self._call("begin", model)), self._call("state_size", model)

        def item(part):
            if isinstance(part, str):
                part = part.encode()
            if isinstance(part, bytes):
                part = self._call("lookup", search, part, c_size_t(len(part)))
            return Item(None, part) if isinstance(part, int) else Item(ctypes.addressof(part), 0)

        def join(*parts):
            items, state, score = (Item * len(parts))(*map(item, parts)), ctypes.create_string_buffer(size), Score()
            self._call("join", search, items, c_size_t(len(parts)), state, ctypes.byref(score))
            return state, score

        def expect(*parts):
            self._call("expect", search, (Item * len(parts))(*map(item, parts)), c_size_t(len(parts)))

        join.expect = expect
        weakref.finalize(join, self._c.morphlm_end, search)
        return join
