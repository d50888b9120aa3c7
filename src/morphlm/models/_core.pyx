# cython: boundscheck=False, wraparound=False
"""Bindings of src/core."""

from cpython.buffer cimport PyBuffer_FillInfo
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cython.operator cimport dereference
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libcpp.memory cimport make_shared, shared_ptr
from libcpp.optional cimport optional
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.models._text cimport string_view, views_of

import numpy as np

cdef extern from "core/neural/batch.h" namespace "morphlm" nogil:
    const char* isa_name() except +
    uint64_t hash_bytes(string_view)
    uint64_t factor_hash "morphlm::Factors::hash"(char, string_view)
    vector[uint64_t] build_index "morphlm::StringIndex::build"(vector[uint64_t]&) except +
    string make_header "morphlm::ModelFile::header"(vector[pair[string, string_view]]&) except +
    size_t kAlignment "morphlm::ModelFile::kAlignment"
    size_t kDefaultBytes "morphlm::FloatCache::kDefaultBytes"
    uint32_t kAbsent "morphlm::StringIndex::kAbsent"
    size_t kWidthStep, kMaxWidth
    uint32_t kMaxOrder

    uint64_t pair_hash(uint32_t, uint32_t)

    cdef cppclass NgramSlot:
        pass

    vector[NgramSlot] build_counts "morphlm::Counts::build"(const NgramSlot*, size_t, size_t) except +

    cdef cppclass TokenScores:
        vector[float] log10
        vector[uint8_t] oov
        vector[int64_t] ends

    cdef cppclass Runs:
        vector[string_view] words
        vector[size_t] ends

    TokenScores score_sentences(Scorer&, vector[string_view]&, bint, bint) except +
    vector[double] score_totals(Scorer&, vector[string_view]&, bint, bint) except +
    TokenScores score_ngrams(Scorer&, Runs&) except +
    TokenScores score_novelty(Scorer&, Runs&) except +
    vector[Word] padded_histories(Model&, Runs&) except +
    void describe_histories(Scorer&, Runs&, float*) except +

    cdef cppclass SpellerNode:
        pass

    cdef struct Spelling:
        double ln
        uint32_t ending

    int kCostsPerNat "morphlm::Speller::kCostsPerNat"

    cdef cppclass CoreSpeller "morphlm::Speller":
        CoreSpeller(const SpellerNode*, size_t, const uint32_t*, size_t, size_t) except +
        Spelling spell(string_view)
        double begin(string_view)
        optional[string] draw(uint32_t, uint64_t) except +

cdef extern from "core/neural/drawing.h" namespace "morphlm" nogil:
    uint32_t draw_word(Scorer&, const Word*, uint64_t) except +

cdef extern from "core/neural/distributions.h" namespace "morphlm" nogil:
    void score_vocabulary(Scorer&, const Word*, size_t, float*) except +
    void score_likeliest(Scorer&, const Word*, const uint32_t*, size_t, size_t, float*) except +

cdef extern from "core/neural/unseen/speller_estimate.h" namespace "morphlm" nogil:
    size_t kLongestSpelt, kMostSpelt

    cdef cppclass SpellerEstimate:
        vector[SpellerNode] nodes
        size_t endings

    SpellerEstimate estimate_speller(vector[string]&, const uint32_t*, size_t) except +

LONGEST_SPELT, MOST_SPELT = kLongestSpelt, kMostSpelt
COSTS_PER_NAT = kCostsPerNat
ALIGNMENT = kAlignment
WIDTH_STEP = kWidthStep
MAX_DIM = kMaxWidth
MAX_ORDER = kMaxOrder
MAX_STRINGS = kAbsent - 3


def isa():
    return isa_name().decode()


cdef inline string_view view_of(bytes text) except *:
    if text is None:
        raise TypeError("expected bytes, not None")
    return string_view(PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))


cdef Runs runs_of(tuple words, lengths, uint32_t shortest) except *:
    """The views last as long as the tuple, which no other thread can change."""
    cdef Runs runs
    cdef size_t end = 0
    cdef uint32_t length
    for length in lengths:
        if length < shortest:
            raise ValueError("an n-gram needs at least one word")
        end += length
        runs.ends.push_back(end)
    if end != <size_t>len(words):
        raise ValueError("the lengths must add up to the number of words")
    runs.words.reserve(end)
    for word in words:
        runs.words.push_back(view_of(word))
    return runs


cdef array_of(const void* data, size_t size, dtype):
    return np.frombuffer(bytearray((<const char*>data)[:size]) if size else bytearray(), dtype)


cdef tuple arrays_of(TokenScores& scores):
    return (
        array_of(scores.log10.data(), 4 * scores.log10.size(), np.float32),
        array_of(scores.oov.data(), scores.oov.size(), np.bool_),
        array_of(scores.ends.data(), 8 * scores.ends.size(), np.int64),
    )


def string_index(strings, bint labelled):
    cdef vector[uint64_t] hashes
    cdef string_view view
    for text in strings:
        view = view_of(text)
        if labelled:
            hashes.push_back(factor_hash(view.data()[0], string_view(view.data() + 1, view.size() - 1)))
        else:
            hashes.push_back(hash_bytes(view))
    return index_of(hashes)


def pair_index(const int64_t[:, :] pairs):
    cdef vector[uint64_t] hashes
    for i in range(pairs.shape[0]):
        hashes.push_back(pair_hash(pairs[i, 0], pairs[i, 1]))
    return index_of(hashes)


cdef index_of(vector[uint64_t]& hashes):
    cdef vector[uint64_t] slots = build_index(hashes)
    return array_of(slots.data(), 8 * slots.size(), np.uint64)


def ngram_table(ngrams, size_t words):
    cdef const unsigned char[::1] raw = ngrams.view(np.uint8)
    cdef vector[NgramSlot] slots = build_counts(<const NgramSlot*>&raw[0], len(raw) // sizeof(NgramSlot), words)
    return array_of(slots.data(), sizeof(NgramSlot) * slots.size(), np.uint8)


def speller_nodes(vector[string] words, const uint32_t[::1] alphabet):
    cdef SpellerEstimate found = estimate_speller(words, &alphabet[0], len(alphabet))
    return array_of(found.nodes.data(), sizeof(SpellerNode) * found.nodes.size(), np.uint8), found.endings


def file_header(dict sections):
    cdef vector[pair[string, string_view]] views
    cdef const unsigned char[::1] content
    for name, content in sections.items():
        views.push_back(pair[string, string_view](name.encode(), string_view(<const char*>&content[0], len(content))))
    return make_header(views)


cdef class Speller:
    cdef CoreSpeller* speller
    cdef const unsigned char[::1] nodes
    cdef const uint32_t[::1] alphabet

    def __cinit__(self, nodes, alphabet, size_t endings):
        self.nodes, self.alphabet = nodes.view(np.uint8), alphabet
        self.speller = new CoreSpeller(
            <const SpellerNode*>&self.nodes[0], len(self.nodes) // sizeof(SpellerNode),
            &self.alphabet[0], len(self.alphabet), endings,
        )

    def __dealloc__(self):
        del self.speller

    def spell(self, words):
        cdef vector[double] ln
        cdef vector[int64_t] endings
        cdef Spelling spelling
        for word in words:
            spelling = self.speller.spell(view_of(word))
            ln.push_back(spelling.ln)
            endings.push_back(spelling.ending)
        return array_of(ln.data(), 8 * ln.size(), np.float64), array_of(endings.data(), 8 * endings.size(), np.int64)

    def begin(self, bytes prefix):
        return self.speller.begin(view_of(prefix))

    def draw(self, uint32_t ending, uint64_t seed):
        cdef optional[string] word
        with nogil:
            word = self.speller.draw(ending, seed)
        if not word.has_value():
            return None
        cdef string letters = word.value()
        return letters


cdef class Cache:
    def __init__(self, size=None):
        self.cache = make_shared[FloatCache](<size_t>(kDefaultBytes if size is None else size))

    @property
    def size(self):
        return self.cache.get().bytes()


cdef class _Lease:
    """A Scorer, which one thread at a time takes from a model's pool."""

    def __dealloc__(self):
        del self.scorer


cdef class _Loan:
    """Some bytes of a model, which it keeps alive."""

    cdef object model
    cdef string_view view

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        PyBuffer_FillInfo(buffer, self, <void*>self.view.data(), self.view.size(), True, flags)


cdef lent(model, string_view view):
    cdef _Loan loan = _Loan()
    loan.model, loan.view = model, view
    return memoryview(loan)


cdef class CoreModel:
    def __init__(self, bytes path, Cache cache not None, bint normalise):
        cdef string name = path
        with nogil:
            self.model = make_shared[Model](name)
        self.cache, self.normalise, self.idle = cache, normalise, []
        self.give_back(self.lease())

    cdef _Lease lease(self):
        if self.idle:
            return self.idle.pop()
        cdef _Lease lease = _Lease()
        lease.scorer = new Scorer(self.model, self.cache.cache, self.normalise)
        return lease

    cdef give_back(self, _Lease lease):
        cdef Lookups lookups = lease.scorer.take_lookups()
        self.cache.hits += lookups.hits
        self.cache.misses += lookups.misses
        self.idle.append(lease)

    @property
    def fingerprint(self):
        return self.model.get().file.fingerprint()

    def contents(self):
        return lent(self, self.model.get().file.bytes())

    def has(self, str name):
        return self.model.get().file.has(name.encode())

    def section(self, str name):
        return lent(self, self.model.get().file.section(name.encode()))

    def knows(self, bytes word):
        return not self.model.get().is_oov(self.model.get().word(view_of(word)))

    def factors(self, bytes word):
        cdef vector[uint32_t] rows
        weight = self.model.get().factors.find(view_of(word), rows)
        return rows, weight

    def totals(self, sentences, bint bos, bint eos):
        cdef vector[string_view] views
        held = views_of(sentences, views)
        cdef vector[double] totals
        cdef _Lease lease = self.lease()
        with nogil:
            totals = score_totals(dereference(lease.scorer), views, bos, eos)
        self.give_back(lease)
        return array_of(totals.data(), 8 * totals.size(), np.float64)

    def score_sentences(self, sentences, bint bos, bint eos):
        cdef vector[string_view] views
        held = views_of(sentences, views)
        cdef TokenScores scores
        cdef _Lease lease = self.lease()
        with nogil:
            scores = score_sentences(dereference(lease.scorer), views, bos, eos)
        self.give_back(lease)
        return arrays_of(scores)

    def full_scores(self, bytes sentence, bint bos, bint eos):
        cdef vector[string_view] views = vector[string_view](1, view_of(sentence))
        cdef TokenScores scores
        cdef _Lease lease = self.lease()
        with nogil:
            scores = score_sentences(dereference(lease.scorer), views, bos, eos)
        self.give_back(lease)
        cdef size_t order = self.model.get().shape.order, i
        return [(scores.log10[i], min(i + 1 + bos, order), scores.oov[i] != 0) for i in range(scores.oov.size())]

    def score_ngrams(self, words, lengths):
        cdef tuple held = tuple(words)
        cdef Runs ngrams = runs_of(held, lengths, 1)
        cdef TokenScores scores
        cdef _Lease lease = self.lease()
        with nogil:
            scores = score_ngrams(dereference(lease.scorer), ngrams)
        self.give_back(lease)
        return arrays_of(scores)

    def novelty(self, words, lengths):
        cdef tuple held = tuple(words)
        cdef Runs histories = runs_of(held, lengths, 0)
        cdef TokenScores scores
        cdef _Lease lease = self.lease()
        with nogil:
            scores = score_novelty(dereference(lease.scorer), histories)
        self.give_back(lease)
        return arrays_of(scores)[0]

    def describe(self, words, lengths):
        cdef tuple held = tuple(words)
        cdef Runs histories = runs_of(held, lengths, 0)
        result = np.empty((histories.ends.size(), self.model.get().shape.width + 1), np.float32)
        cdef float[:, ::1] out = result
        cdef _Lease lease = self.lease()
        with nogil:
            describe_histories(dereference(lease.scorer), histories, &out[0, 0])
        self.give_back(lease)
        return result

    def distributions(self, words, lengths):
        cdef tuple held = tuple(words)
        cdef Runs runs = runs_of(held, lengths, 0)
        cdef vector[Word] histories = padded_histories(dereference(self.model), runs)
        result = np.empty((runs.ends.size(), self.model.get().shape.words), np.float32)
        cdef float[:, ::1] out = result
        cdef _Lease lease = self.lease()
        with nogil:
            score_vocabulary(dereference(lease.scorer), histories.data(), runs.ends.size(), &out[0, 0])
        self.give_back(lease)
        return result

    def draw(self, words, lengths, vector[uint64_t] seeds):
        cdef tuple held = tuple(words)
        cdef Runs runs = runs_of(held, lengths, 0)
        if seeds.size() != runs.ends.size():
            raise ValueError("each history needs one seed")
        cdef vector[Word] histories = padded_histories(dereference(self.model), runs)
        cdef vector[uint32_t] drawn = vector[uint32_t](seeds.size())
        cdef size_t positions = self.model.get().shape.order - 1, i
        cdef _Lease lease = self.lease()
        with nogil:
            for i in range(seeds.size()):
                drawn[i] = draw_word(dereference(lease.scorer), &histories[i * positions], seeds[i])
        self.give_back(lease)
        return drawn

    def likeliest(self, history, const uint32_t[::1] candidates, size_t k):
        cdef tuple held = tuple(history)
        cdef Runs runs = runs_of(held, [len(held)], 0)
        cdef vector[Word] words = padded_histories(dereference(self.model), runs)
        cdef size_t count = candidates.shape[0], i
        for i in range(count):
            if candidates[i] >= self.model.get().shape.words:
                raise IndexError("a candidate is not in the vocabulary")
        cdef vector[float] scores = vector[float](count)
        cdef _Lease lease = self.lease()
        with nogil:
            score_likeliest(dereference(lease.scorer), words.data(), &candidates[0], count, k, scores.data())
        self.give_back(lease)
        return array_of(scores.data(), 4 * count, np.float32)
