# cython: auto_pickle=False
"""The calls that come a word or a sentence at a time, for each kind of model."""

from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_CheckExact, PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ
from cython.operator cimport dereference
from libc.stdint cimport uint32_t
from libc.string cimport memchr, memcpy

from morphlm.models._backoff cimport BackoffModel, BackoffScore, BackoffState, Table
from morphlm.models._core cimport CoreModel, Model, Scorer, _Lease
from morphlm.models._state cimport FOREIGN, TABLE, WORDS, State
from morphlm.models._text cimport PyUnicode_IS_COMPACT, WordRoom, bytes_of, string_view, view_of, view_of_word

from morphlm.models.kenlm_api import FullScoreReturn

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject*)

cdef extern from "core/neural/batch.h" namespace "morphlm" nogil:
    enum:
        kMaxOrder
    double score_sentence(Scorer&, string_view, bint, bint) except +
    float score_ngram(Scorer&, const string_view*, size_t) except +

cdef extern from "core/engine/clean_text.h" nogil:
    bint surely_clean "morphlm::is_surely_clean"(string_view)

cdef size_t LONG_SENTENCE = 4096  # bytes; a table scores a shorter one in less time than the GIL may take to come back
cdef object new_tuple = tuple.__new__


cdef inline object full_score(log10, length, oov):
    return new_tuple(FullScoreReturn, (log10, length, oov))  # its own constructor is a Python function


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


cdef class Engine:
    """Asks any Backend, through Python. The subclasses give the same answers without it."""

    def __init__(self, backend):
        self.backend, self.prepares, self.cleans = backend, backend.settings.has_options, backend.settings.cleans
        self.wants_clean_words = self.cleans

    cdef object view_of_prepared(self, sentence, string_view* view):
        """`view_of` the sentence under the text settings. Python is not asked about one that is plainly clean."""
        held = view_of(sentence, view)
        if self.prepares or (self.cleans and not surely_clean(view[0])):
            return view_of(self.backend.prepare(held), view)
        return held

    cdef object clean_word(self, word):
        cdef string_view view
        cdef WordRoom room
        held = view_of_word(word, &view, &room)
        return word if surely_clean(view) else self.backend.prepare_word(word)

    cdef object score(self, sentence, bint bos, bint eos):
        return self.backend.score(sentence, bos, eos)

    cdef bint knows(self, string_view word) except -1:
        """`word` is neither <s> nor <unk>."""
        return self.backend.knows(bytes_of(word))

    cdef int start(self, State state, bint bos) except -1:
        return state.set_value(self.backend.start(bos))

    cdef object advance(self, State before, word, State after, bint full):
        """The score, or if `full` a FullScoreReturn. `before` and `after` may be one object."""
        cdef string_view view
        held = view_of(word, &view)
        log10, length, oov, value = self.backend.advance(before.value(), bytes_of(view))
        after.set_value(value)
        return full_score(log10, length, oov) if full else log10


cdef class NeuralEngine(Engine):
    cdef CoreModel core
    cdef _Lease stepping  # for single words. The GIL is its lock, as a step is too short to release that for.

    def __init__(self, backend, CoreModel core not None):
        super().__init__(backend)
        self.core, self.is_direct = core, True

    cdef object score(self, sentence, bint bos, bint eos):
        cdef string_view view
        cdef double total
        held = self.view_of_prepared(sentence, &view)
        cdef _Lease lease = self.core.lease()
        with nogil:
            total = score_sentence(dereference(lease.scorer), view, bos, eos)
        self.core.give_back(lease)
        return total

    cdef bint knows(self, string_view word) except -1:
        cdef Model* model = self.core.model.get()
        return not model.is_oov(model.word(word))

    cdef int start(self, State state, bint bos) except -1:
        cdef string_view begin = string_view(b"<s>", 3)
        return state.set_words(&begin, bos)

    cdef object advance(self, State before, word, State after, bint full):
        cdef Model* model = self.core.model.get()
        cdef string_view[<int>kMaxOrder] ngram
        cdef string_view view
        cdef WordRoom room
        if self.stepping is None:
            self.stepping = self.core.lease()
        held = view_of_word(word, &view, &room)
        before.is_of(WORDS)
        cdef size_t length = before.last_words(model.shape.order - 1, ngram) + 1
        ngram[length - 1] = view
        cdef float log10 = score_ngram(dereference(self.stepping.scorer), ngram, length)
        cdef size_t dropped = length == model.shape.order
        after.set_words(&ngram[dropped], length - dropped)
        return full_score(log10, length, model.is_oov(model.word(view))) if full else log10


cdef class TableEngine(Engine):
    cdef Table table
    cdef const BackoffModel* model

    def __init__(self, backend, Table table not None):
        super().__init__(backend)
        self.table, self.model, self.is_direct = table, table.model.get(), True
        self.wants_clean_words = False  # a known word is clean, and to check each would be much of its cost

    cdef object score(self, sentence, bint bos, bint eos):
        cdef string_view view
        cdef float total
        held = self.view_of_prepared(sentence, &view)
        if view.size() < LONG_SENTENCE:
            return self.model.total(view, bos, eos)
        with nogil:
            total = self.model.total(view, bos, eos)
        return total

    cdef bint knows(self, string_view word) except -1:
        return self.model.words().find(word) != 0

    cdef int start(self, State state, bint bos) except -1:
        cdef BackoffState first
        self.model.start(bos, first)
        return pack(first, state)

    cdef object advance(self, State before, word, State after, bint full):
        cdef BackoffState old, new
        cdef string_view view
        cdef WordRoom room
        held = view_of_word(word, &view, &room)
        if before.is_of(TABLE):
            unpack(before, self.model.order() - 1, old)
        cdef BackoffScore score = self.model.score(old, view, new)
        if score.unknown and self.cleans and not surely_clean(view):
            held = view_of(self.backend.prepare_word(word), &view)
            score = self.model.score(old, view, new)
        pack(new, after)
        return full_score(score.log10, score.length, score.unknown) if full else score.log10


cdef inline int pack(BackoffState& source, State state) except -1:
    """The length comes first, so that states sort as KenLM's do."""
    cdef size_t length = source.length, i
    cdef char* data = state.resize(TABLE, 1 + 8 * length if length else 0)
    data[0] = <char>length
    for i in range(length):
        memcpy(data + 1 + 4 * i, &source.words[i], 4)
        memcpy(data + 1 + 4 * (length + i), &source.backoffs[i], 4)
    return 0


cdef inline void unpack(State state, size_t most, BackoffState& target) noexcept:
    cdef size_t length = state.size // 8, i
    target.length = min(length, most)  # it may be another model's
    for i in range(target.length):
        memcpy(&target.words[i], state.data + 1 + 4 * i, 4)
        memcpy(&target.backoffs[i], state.data + 1 + 4 * (length + i), 4)


cdef class KenlmEngine(Engine):
    """Calls the kenlm package. What that would misread, such as a NUL, goes through the backend first."""

    cdef object model, model_score, base_score, base_full_score, new_state, no_context, sentence_start

    def __init__(self, backend, kenlm, model):
        super().__init__(backend)
        self.model, self.is_direct = model, True
        self.model_score, self.base_score, self.base_full_score = model.score, model.BaseScore, model.BaseFullScore
        self.new_state, self.no_context, self.sentence_start = kenlm.State, kenlm.State(), kenlm.State()
        model.NullContextWrite(self.no_context)
        model.BeginSentenceWrite(self.sentence_start)

    cdef object score(self, sentence, bint bos, bint eos):
        cdef string_view view
        held = view_of(sentence, &view)
        if self.prepares or has_nul(view) or (self.cleans and not surely_clean(view)):
            return self.backend.score(sentence, bos, eos)
        return self.model_score(held, bos, eos)

    cdef bint knows(self, string_view word) except -1:
        return bytes_of(word) in self.model and not has_nul(word)

    cdef int start(self, State state, bint bos) except -1:
        state.hold(self.sentence_start if bos else self.no_context, self.no_context)
        return 0

    cdef object advance(self, State before, word, State after, bint full):
        if not is_plain(word):
            word = self.backend.legible(word)
        old = before.foreign if before.is_of(FOREIGN) else self.no_context
        # KenLM's state is written again only if nothing else has it: no copy, no engine, and not `old`.
        cdef bint alone = after.blank is self.no_context and Py_REFCNT(<PyObject*>after.foreign) == 1
        new = after.foreign if alone else self.new_state()
        answer = self.base_full_score(old, word, new) if full else self.base_score(old, word, new)
        if not alone:
            after.hold(new, self.no_context)
        return full_score(answer.log_prob, answer.ngram_length, answer.oov) if full else answer


cdef inline bint has_nul(string_view text) noexcept:
    return memchr(text.data(), 0, text.size()) != NULL


cdef inline bint is_plain(word) noexcept:
    """Whether it is a str with no NUL and no surrogate."""
    if not (PyUnicode_CheckExact(word) and PyUnicode_IS_COMPACT(word)):
        return False
    cdef int kind = PyUnicode_KIND(word)
    cdef void* letters = PyUnicode_DATA(word)
    cdef uint32_t letter
    cdef Py_ssize_t i
    for i in range(PyUnicode_GET_LENGTH(word)):
        letter = PyUnicode_READ(kind, letters, i)
        if letter == 0 or 0xD800 <= letter < 0xE000:
            return False
    return True
