# cython: boundscheck=False, wraparound=False
"""Bindings of what is particular to the neural model: its tables, and what writes them."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.memory cimport unique_ptr
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport array_of, lent, runs_of
from morphlm.engine._text cimport string_view, views_of

import numpy as np

cdef extern from "core/neural/model.h" namespace "morphlm" nogil:
    const char* isa_name() except +
    uint64_t hash_bytes(string_view)
    uint64_t factor_hash "morphlm::Factors::hash"(char, string_view)
    vector[uint64_t] build_index "morphlm::StringIndex::build"(vector[uint64_t]&) except +
    string make_header "morphlm::ModelFile::header"(vector[pair[string, string_view]]&) except +
    size_t kAlignment "morphlm::ModelFile::kAlignment"
    uint32_t kAbsent "morphlm::StringIndex::kAbsent"
    size_t kWidthStep, kMaxWidth
    uint32_t kMaxOrder

    uint64_t pair_hash(uint32_t, uint32_t)

    cdef cppclass NgramSlot:
        pass

    cdef cppclass CountBucket:
        pass

    cdef cppclass WeightedNgram "morphlm::CountTable::Ngram":
        pass

    cdef cppclass CountTable:
        CountTable(const CountBucket*, size_t, size_t) except +
        vector[NgramSlot] slots() except +

    vector[CountBucket] build_counts "morphlm::CountTable::build"(const WeightedNgram*, size_t, size_t) except +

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

cdef extern from "core/neural/unseen/speller_estimate.h" namespace "morphlm" nogil:
    size_t kLongestSpelt, kMostSpelt

    cdef cppclass SpellerEstimate:
        vector[SpellerNode] nodes
        size_t endings

    cdef cppclass SpellerRecipe:
        pass

    SpellerEstimate estimate_speller(vector[string]&, const uint32_t*, size_t, SpellerRecipe) except +

cdef extern from "core/neural/unseen/speller_tree.h" namespace "morphlm" nogil:
    cdef cppclass SpellerTwig:
        pass

    vector[SpellerTwig] build_tree "morphlm::speller_tree"(const SpellerNode*, size_t) except +
    vector[SpellerNode] linked_nodes(const SpellerTwig*, size_t) except +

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
    return string_view(text, len(text))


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


def count_table(ngrams, size_t words):
    cdef const unsigned char[::1] raw = ngrams.view(np.uint8)
    cdef size_t count = len(raw) // sizeof(WeightedNgram)
    cdef vector[CountBucket] buckets = build_counts(<const WeightedNgram*>&raw[0], count, words)
    return array_of(buckets.data(), sizeof(CountBucket) * buckets.size(), np.uint8)


def count_slots(const unsigned char[::1] section, size_t words):
    cdef vector[CountBucket] aligned = vector[CountBucket](len(section) // sizeof(CountBucket))
    memcpy(aligned.data(), &section[0], sizeof(CountBucket) * aligned.size())
    cdef unique_ptr[CountTable] table = unique_ptr[CountTable](new CountTable(aligned.data(), aligned.size(), words))
    cdef vector[NgramSlot] slots = table.get().slots()
    return array_of(slots.data(), sizeof(NgramSlot) * slots.size(), np.uint8)


def speller_nodes(vector[string] words, const uint32_t[::1] alphabet, recipe):
    cdef const unsigned char[::1] raw = recipe.view(np.uint8)
    cdef SpellerEstimate found = estimate_speller(words, &alphabet[0], len(alphabet), (<SpellerRecipe*>&raw[0])[0])
    return array_of(found.nodes.data(), sizeof(SpellerNode) * found.nodes.size(), np.uint8), found.endings


def speller_tree(nodes):
    cdef const unsigned char[::1] raw = nodes.view(np.uint8)
    cdef vector[SpellerTwig] tree = build_tree(<const SpellerNode*>&raw[0], len(raw) // sizeof(SpellerNode))
    return array_of(tree.data(), sizeof(SpellerTwig) * tree.size(), np.uint8)


def nodes_of_tree(const unsigned char[::1] tree):
    cdef vector[SpellerNode] nodes = linked_nodes(<const SpellerTwig*>&tree[0], len(tree) // sizeof(SpellerTwig))
    return array_of(nodes.data(), sizeof(SpellerNode) * nodes.size(), np.uint8)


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


cdef class CoreModel:
    def __init__(self, LanguageModel binding not None):
        if binding.model.facts().kind != b"neural":
            raise TypeError("expected a neural model")
        self.binding = binding
        self.neural = <NeuralLanguageModel*>binding.model
        self.model = <Model*>self.neural.model.get()

    def contents(self):
        return lent(self, self.model.file.bytes(), True)

    def has(self, str name):
        return self.model.file.has(name.encode())

    def section(self, str name):
        return lent(self, self.model.file.section(name.encode()), True)

    def factors(self, bytes word):
        cdef vector[uint32_t] rows
        weight = self.model.factors.find(view_of(word), rows)
        return rows, weight

    def describe(self, words, lengths):
        cdef tuple held = tuple(words)
        cdef Runs histories = runs_of(held, lengths, 0)
        result = np.empty((histories.ends.size(), self.model.shape.width + 1), np.float32)
        cdef float[:, ::1] out = result
        with nogil:
            self.neural.describe(histories, &out[0, 0])
        return result

    def likeliest(self, history, const uint32_t[::1] candidates, size_t k):
        cdef Words words
        held = views_of(history, words)
        cdef size_t count = candidates.shape[0], i
        for i in range(count):
            if candidates[i] >= self.model.shape.words:
                raise IndexError("a candidate is not in the vocabulary")
        cdef vector[float] scores = vector[float](count)
        with nogil:
            self.neural.likeliest(words, &candidates[0], count, k, scores.data())
        return array_of(scores.data(), 4 * count, np.float32)
