# cython: auto_pickle=False
"""The methods of `Model` that come a word or a sentence at a time, for which a Python frame would be much of the cost."""

from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_CheckExact, PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint32_t
from libc.string cimport memchr, memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport FullScore, LanguageModel, Words
from morphlm.engine._text cimport PyUnicode_IS_COMPACT, WordRoom, bytes_of, string_view, view_of, view_of_word
from morphlm.models._state cimport FOREIGN, TABLE, WORDS, State

from morphlm.models.kenlm_api import FullScoreReturn

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject*)

cdef extern from "core/engine/clean_text.h" nogil:
    bint surely_clean "morphlm::is_surely_clean"(string_view)

cdef extern from "core/backoff/language_model.h" namespace "morphlm" nogil:
    cdef struct BackoffState:
        size_t length
        uint32_t* words
        float* backoffs

    cdef struct BackoffScore:
        float log10
        size_t length
        bint unknown

    cdef cppclass NgramSlot:
        pass

    cdef cppclass BackoffWords:
        uint32_t find(string_view) const
        const string& spellings() const

    cdef cppclass BackoffModel:
        size_t order() const
        const BackoffWords& words() const
        const vector[NgramSlot]& slots() const
        void start(bint, BackoffState&) const
        BackoffScore score(const BackoffState&, string_view, BackoffState&) const
        float score_sentence(string_view, bint, bint) const

    cdef cppclass BackoffLanguageModel:
        const BackoffModel& model()

cdef enum:
    USUAL_ORDER = 8  # up to which a step allocates nothing

cdef size_t LONG_SENTENCE = 4096  # bytes; a table scores a shorter one in less time than the GIL may take to come back
cdef object new_tuple = tuple.__new__


cdef inline object full_score(log10, length, oov):
    return new_tuple(FullScoreReturn, (log10, length, oov))  # its own constructor is a Python function


cdef class WordScorer:
    """For any LanguageModel, whose state is its last words."""

    cdef object backend
    cdef LanguageModel binding
    cdef bint prepares  # whether the text settings have options to apply
    cdef bint cleans
    cdef bint wants_clean_words  # whether `advance` leaves it to the caller to clean its word
    cdef bint is_local  # whether `knows` is quick

    def __init__(self, backend):
        self.backend = backend
        self.binding = backend.language_model
        self.prepares = backend.settings.has_options
        self.cleans = backend.settings.cleans
        self.wants_clean_words = self.cleans
        self.is_local = backend.is_in_core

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
        cdef Words one = Words(1)
        cdef vector[double] totals
        held = self.view_of_prepared(sentence, &one[0])
        with nogil:
            totals = self.binding.model.totals(one, bos, eos)
        return totals[0]

    cdef bint knows(self, string_view word) except -1:
        """`word` is neither <s> nor <unk>."""
        return self.binding.model.knows(word)

    cdef int start(self, State state, bint bos) except -1:
        cdef string_view begin = string_view(b"<s>", 3)
        return state.set_words(&begin, bos)

    cdef object advance(self, State before, word, State after, bint full):
        """The score, or if `full` a FullScoreReturn. `before` and `after` may be one object.

        It keeps the GIL, as a step is too short to release that for.
        """
        cdef size_t order = self.binding.model.order()
        cdef string_view[<int>USUAL_ORDER] usual
        cdef Words larger
        cdef string_view* ngram = usual
        if order > USUAL_ORDER:
            larger.resize(order)
            ngram = larger.data()
        before.is_of(WORDS)
        cdef size_t length = before.last_words(order - 1, ngram) + 1
        cdef WordRoom room
        held = view_of_word(word, &ngram[length - 1], &room)
        cdef FullScore score = self.binding.model.score_ngram(ngram, length)
        cdef size_t dropped = length == order
        after.set_words(&ngram[dropped], length - dropped)
        return full_score(score.log10, score.length, score.oov) if full else score.log10


cdef class ArpaWordScorer(WordScorer):
    """With KenLM's states, which forget the words that cannot change a later score."""

    cdef const BackoffModel* model

    def __init__(self, backend):
        super().__init__(backend)
        self.model = backoff_model_of(self.binding)
        self.wants_clean_words = False  # a known word is clean, and to check each would be much of its cost

    cdef object score(self, sentence, bint bos, bint eos):
        cdef string_view view
        cdef float total
        held = self.view_of_prepared(sentence, &view)
        if view.size() < LONG_SENTENCE:
            return self.model.score_sentence(view, bos, eos)
        with nogil:
            total = self.model.score_sentence(view, bos, eos)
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


cdef const BackoffModel* backoff_model_of(LanguageModel binding) except NULL:
    if binding is None or binding.model.facts().kind != b"back-off n-gram":
        raise TypeError("expected a back-off model")
    return &(<BackoffLanguageModel*>binding.model).model()


def arpa_table(binding):
    cdef const BackoffModel* model = backoff_model_of(binding)
    return model.words().spellings(), (<const char*>model.slots().data())[:model.slots().size() * sizeof(NgramSlot)]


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


cdef class KenlmWordScorer(WordScorer):
    """Calls the kenlm package. What that would misread, such as a NUL, goes through the backend first."""

    cdef object model, model_score, base_score, base_full_score, new_state, no_context, sentence_start

    def __init__(self, backend, kenlm, model):
        super().__init__(backend)
        self.model = model
        self.is_local = True
        self.model_score, self.base_score, self.base_full_score = model.score, model.BaseScore, model.BaseFullScore
        self.new_state, self.no_context, self.sentence_start = kenlm.State, kenlm.State(), kenlm.State()
        model.NullContextWrite(self.no_context)
        model.BeginSentenceWrite(self.sentence_start)

    cdef object score(self, sentence, bint bos, bint eos):
        cdef string_view view
        held = self.view_of_prepared(sentence, &view)
        if has_nul(view):
            return float(self.backend.totals([bytes_of(view)], bos, eos)[0])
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
        # KenLM's state is written again only if nothing else has it: no copy, no scorer, and not `old`.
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


cdef class Calls:
    cdef WordScorer scorer
    cdef object units  # the UnitCheck, for as long as it watches

    def _connect(self, WordScorer scorer not None, units):
        self.scorer = scorer
        self.units = units if units.watching else None

    def score(self, sentence, bint bos=True, bint eos=True):
        """The probability of a sentence, after `<s>` if `bos`, and with `</s>` if `eos`."""
        return scorer_of(self).score(sentence, bos, eos)

    def BeginSentenceWrite(self, State state not None):
        """Set `state` to the start of a sentence."""
        scorer_of(self).start(state, True)

    def NullContextWrite(self, State state not None):
        """Set `state` to no context."""
        scorer_of(self).start(state, False)

    def BaseScore(self, State in_state not None, word, State out_state not None):
        """The probability of `word` in `in_state`. The state after it goes to `out_state`."""
        return advance(self, in_state, word, out_state, False)

    def BaseFullScore(self, State in_state not None, word, State out_state not None):
        """`BaseScore`, with what `full_scores` adds."""
        return advance(self, in_state, word, out_state, True)

    def __contains__(self, word):
        cdef WordScorer scorer = scorer_for(self, word)
        if contains(scorer, word):
            return True
        cleaned = scorer.clean_word(word) if scorer.cleans else word
        return cleaned is not word and contains(scorer, cleaned)


cdef inline object advance(Calls calls, State before, word, State after, bint full):
    cdef WordScorer scorer = scorer_for(calls, word)
    return scorer.advance(before, scorer.clean_word(word) if scorer.wants_clean_words else word, after, full)


cdef inline WordScorer scorer_of(Calls calls):
    if calls.scorer is None:
        raise AttributeError("the model is not open: call Model.__init__ first")
    return calls.scorer


cdef inline WordScorer scorer_for(Calls calls, word):
    """The scorer, once the check of units has seen the word. It would find nothing in a known one."""
    cdef WordScorer scorer = scorer_of(calls)
    units = calls.units
    if units is not None and not (scorer.is_local and contains(scorer, word)):
        units.observe([word])
        if not units.watching:
            calls.units = None
    return scorer


cdef inline bint contains(WordScorer scorer, word) except -1:
    cdef string_view view
    cdef WordRoom room
    held = view_of_word(word, &view, &room)
    if view.size() and view.data()[0] == b"<" and (view.compare(b"<s>") == 0 or view.compare(b"<unk>") == 0):
        return view.size() == 3
    return scorer.knows(view)
