# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""The binding of core/engine/language_model.h."""

from cpython.buffer cimport PyBuffer_FillInfo
from cpython.exc cimport PyErr_Occurred
from libcpp.cast cimport const_cast
from libcpp.memory cimport make_shared

from morphlm.engine._text cimport bytes_of, view_of, views_of

import numpy as np

from morphlm.errors import ModelError

ctypedef CoreLanguageModel* ModelPointer

cdef extern from "core/engine/clean_text.h" nogil:
    bint surely_clean "morphlm::is_surely_clean"(string_view)

cdef extern from *:
    """
    // Of the exception that is being handled. It is empty if that is for want of memory.
    static std::string current_message() {
      try {
        throw;
      } catch (const std::bad_alloc&) {
        return "";
      } catch (const std::exception& error) {
        return error.what();
      }
    }
    """
    string current_message()
    size_t kDefaultBytes "morphlm::FloatCache::kDefaultBytes"


cdef int raise_error() except -1:
    """For an exception of the core. One that a callback raised is still set. A message may quote any bytes."""
    if PyErr_Occurred():
        return -1
    cdef bytes message = current_message()
    raise ModelError(message.decode(errors="replace")) if message else MemoryError()


def is_surely_clean(bytes text not None):
    return surely_clean(string_view(text, len(text)))


def cleaned(texts, prepare):
    cdef string_view view
    cdef list found = []
    for text in texts:
        held = view_of(text, &view)
        if not surely_clean(view):
            found.append(prepare(held))
        else:
            found.append(held if isinstance(held, bytes) else bytes_of(view))
    return found


cdef Runs runs_of(tuple words, lengths, size_t shortest) except *:
    """The views last as long as the tuple of bytes, which no other thread can change."""
    cdef Runs runs
    cdef size_t end = 0
    cdef unsigned length
    for length in lengths:
        if length < shortest:
            raise ValueError("an n-gram needs at least one word")
        end += length
        runs.ends.push_back(end)
    if end != <size_t>len(words):
        raise ValueError("the lengths must add up to the number of words")
    runs.words.reserve(end)
    cdef bytes word
    for word in words:
        runs.words.push_back(string_view(word, len(word)))
    return runs


cdef array_of(const void* data, size_t size, dtype):
    return np.frombuffer(bytearray((<const char*>data)[:size]) if size else bytearray(), dtype)


cdef tuple arrays_of(TokenScores& scores):
    return (
        array_of(scores.log10.data(), 4 * scores.log10.size(), np.float32),
        array_of(scores.oov.data(), scores.oov.size(), np.bool_),
        array_of(scores.ends.data(), 8 * scores.ends.size(), np.int64),
    )


cdef class _Loan:
    """Some bytes of the core's, whose owner it keeps alive."""

    cdef object owner
    cdef string_view view
    cdef bint is_read_only

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        PyBuffer_FillInfo(buffer, self, <void*>self.view.data(), self.view.size(), self.is_read_only, flags)


cdef lent(owner, string_view view, bint is_read_only):
    cdef _Loan loan = _Loan()
    loan.owner, loan.view, loan.is_read_only = owner, view, is_read_only
    return memoryview(loan)


cdef class _Rows:
    cdef Distributions rows


cdef class Cache:
    def __init__(self, size=None):
        self.cache = make_shared[FloatCache](<size_t>(kDefaultBytes if size is None else size))

    @property
    def size(self):
        return self.cache.get().bytes()

    @property
    def hits(self):
        return self.cache.get().hits

    @property
    def misses(self):
        return self.cache.get().misses


cdef LanguageModel bound(SharedModel model):
    cdef LanguageModel binding = LanguageModel.__new__(LanguageModel)
    binding.shared = model
    binding.model = const_cast[ModelPointer](model.get())  # Cython cannot declare a const method that throws
    return binding


cdef class LanguageModel:
    def facts(self):
        cdef const Facts* facts = &self.model.facts()
        return facts.kind.decode(), facts.is_open, facts.is_listable, facts.text.json, facts.fingerprint

    @property
    def order(self):
        return self.model.order()

    cdef list words_of(self, WordList listed):
        if listed.get() != self.listed.get():
            self.words = listed.get()[0]
            self.listed = listed
        return self.words

    def vocabulary(self):
        return self.words_of(self.model.vocabulary())

    def knows(self, bytes word not None):
        return self.model.knows(string_view(word, len(word)))

    def score_ngrams(self, words, lengths):
        cdef tuple held = tuple(words)
        cdef Runs ngrams = runs_of(held, lengths, 1)
        cdef TokenScores scores
        with nogil:
            scores = self.model.score_ngrams(ngrams)
        return arrays_of(scores)

    def score_sentences(self, sentences, bint bos, bint eos):
        cdef Words views
        held = views_of(sentences, views)
        cdef TokenScores scores
        with nogil:
            scores = self.model.score_sentences(views, bos, eos)
        return arrays_of(scores)

    def totals(self, sentences, bint bos, bint eos):
        cdef Words views
        held = views_of(sentences, views)
        cdef vector[double] totals
        with nogil:
            totals = self.model.totals(views, bos, eos)
        return array_of(totals.data(), 8 * totals.size(), np.float64)

    def full_scores(self, bytes sentence not None, bint bos, bint eos):
        cdef string_view view = string_view(sentence, len(sentence))
        cdef vector[FullScore] tokens
        with nogil:
            tokens = self.model.full_scores(view, bos, eos)
        return [(token.log10, token.length, token.oov) for token in tokens]

    def novelty(self, words, lengths, besides):
        cdef tuple held = tuple(words)
        cdef Runs histories = runs_of(held, lengths, 0)
        cdef Words views
        held_besides = views_of(besides, views)
        cdef WordList listed = word_list(views)
        cdef vector[float] log10
        with nogil:
            log10 = self.model.novelty(histories, listed)
        return array_of(log10.data(), 4 * log10.size(), np.float32)

    def distributions(self, words, lengths):
        cdef tuple held = tuple(words)
        cdef Runs histories = runs_of(held, lengths, 0)
        cdef _Rows owner = _Rows()
        with nogil:
            owner.rows = self.model.distributions(histories)
        vocabulary = self.words_of(owner.rows.words)
        cdef string_view view = string_view(<char*>owner.rows.row(0), 4 * histories.ends.size() * len(vocabulary))
        return vocabulary, np.frombuffer(lent(owner, view, False), np.float32).reshape(-1, len(vocabulary))

    def draw(self, words, lengths, vector[uint64_t] seeds):
        cdef tuple held = tuple(words)
        cdef Runs histories = runs_of(held, lengths, 0)
        if seeds.size() != histories.ends.size():
            raise ValueError("each history needs one seed")
        cdef vector[string] drawn
        with nogil:
            drawn = self.model.draw(histories, seeds)
        return drawn

    def draw_unseen(self, history, uint64_t seed):
        cdef Words views
        held = views_of(history, views)
        cdef string word
        with nogil:
            word = self.model.draw_unseen(views, seed)
        return word
