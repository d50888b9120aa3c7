# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""A model that Python scores, as a LanguageModel of the core."""

from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport (
    CoreLanguageModel, Distributions, Facts, LanguageModel, Runs, SharedModel, TextSettings, TokenScores, WordList, Words,
    bound, raise_error, word_list,
)
from morphlm.engine._text cimport bytes_of, string_view, views_of

import numpy as np

cdef extern from "core/engine/callbacks.h" namespace "morphlm" nogil:
    TextSettings parse_settings "morphlm::TextSettings::parse"(string_view, string) except +raise_error

    cdef struct ModelCallbacks:
        int (*release)(void*) noexcept nogil
        int (*order)(void*, size_t&) except -1 nogil
        int (*vocabulary)(void*, WordList&) except -1 nogil
        int (*score_ngrams)(void*, const Runs&, TokenScores&) except -1 nogil
        int (*score_sentences)(void*, const Words&, int, int, TokenScores&) except -1 nogil
        int (*totals)(void*, const Words&, int, int, vector[double]&) except -1 nogil
        int (*novelty)(void*, const Runs&, const WordList&, vector[float]&) except -1 nogil
        int (*distributions)(void*, const Runs&, Distributions&) except -1 nogil
        int (*draw)(void*, const Runs&, const vector[uint64_t]&, vector[string]&) except -1 nogil
        int (*draw_unseen)(void*, const Words&, uint64_t, string&) except -1 nogil

    cdef cppclass CallbackModel(CoreLanguageModel):
        CallbackModel(Facts, void*, ModelCallbacks&, bint) except +
        void* self()


cdef class _Callee:
    cdef object backend
    cdef object words  # its vocabulary as it last was
    cdef WordList listed  # the same, for the core

    cdef WordList list_of(self, words) except *:
        cdef Words views
        if words is not self.words:
            held = views_of(words, views)
            self.listed = word_list(views)
            self.words = words
        return self.listed


cdef object backend_of(void* callee):
    return (<_Callee>callee).backend


cdef list texts_of(const Words& views):
    return [bytes_of(views[i]) for i in range(views.size())]


cdef list runs_in(const Runs& runs):
    words = texts_of(runs.words)
    cdef list ends = runs.ends
    return [words[start:end] for start, end in zip([0, *ends], ends)]


cdef int copy_scores(scores, TokenScores& out) except -1:
    out.log10 = scores.log10.tolist()
    out.oov = scores.oov.tolist()
    out.ends = scores.ends.tolist()
    return 0


cdef int release(void* callee) noexcept with gil:
    Py_DECREF(<object>callee)
    return 0


cdef int order(void* callee, size_t& out) except -1 with gil:
    (&out)[0] = backend_of(callee).order
    return 0


cdef int vocabulary(void* callee, WordList& out) except -1 with gil:
    (&out)[0] = (<_Callee>callee).list_of(backend_of(callee).vocabulary)
    return 0


cdef int score_ngrams(void* callee, const Runs& ngrams, TokenScores& out) except -1 with gil:
    return copy_scores(backend_of(callee).score_ngrams(runs_in(ngrams)), out)


cdef int score_sentences(void* callee, const Words& sentences, int bos, int eos, TokenScores& out) except -1 with gil:
    return copy_scores(backend_of(callee).score_sentences(texts_of(sentences), bool(bos), bool(eos)), out)


cdef int totals(void* callee, const Words& sentences, int bos, int eos, vector[double]& out) except -1 with gil:
    (&out)[0] = backend_of(callee).totals(texts_of(sentences), bool(bos), bool(eos)).tolist()
    return 0


cdef int novelty(void* callee, const Runs& histories, const WordList& besides, vector[float]& out) except -1 with gil:
    words = []
    if besides.get():
        words = besides.get()[0]
    (&out)[0] = backend_of(callee).novelty(runs_in(histories), words).tolist()
    return 0


cdef int distributions(void* callee, const Runs& histories, Distributions& out) except -1 with gil:
    words, log10 = backend_of(callee).distributions(runs_in(histories))
    cdef const float[::1] numbers = np.ravel(log10.reshape(histories.ends.size(), len(words)))
    (&out)[0] = Distributions((<_Callee>callee).list_of(words), histories.ends.size())
    memcpy(out.row(0), &numbers[0], 4 * numbers.shape[0])
    return 0


cdef int draw(void* callee, const Runs& histories, const vector[uint64_t]& seeds, vector[string]& out) except -1 with gil:
    (&out)[0] = backend_of(callee).draw(runs_in(histories), seeds)
    return 0


cdef int draw_unseen(void* callee, const Words& history, uint64_t seed, string& out) except -1 with gil:
    (&out)[0] = backend_of(callee).draw_unseen(texts_of(history), seed) or b""
    return 0


cdef ModelCallbacks CALLBACKS = ModelCallbacks(
    release, order, vocabulary, score_ngrams, score_sentences, totals, novelty, distributions, draw, draw_unseen
)


def calling(backend, bytes settings not None, bint only_scores):
    cdef Facts facts
    facts.kind = b"callback"
    facts.is_open = backend.is_open
    facts.is_listable = backend.listable
    facts.fingerprint = backend.fingerprint
    facts.text = parse_settings(string_view(settings, len(settings)), b"the model")
    cdef _Callee callee = _Callee()
    callee.backend = backend
    Py_INCREF(callee)
    return bound(SharedModel(new CallbackModel(facts, <void*>callee, CALLBACKS, only_scores)))


def called_by(LanguageModel binding not None):
    return backend_of((<CallbackModel*>binding.model).self()) if binding.model.facts().kind == b"callback" else None
