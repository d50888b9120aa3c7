# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""The bindings of core/search/words."""

from libc.stdint cimport UINT32_MAX, uint32_t
from libcpp.memory cimport unique_ptr
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport LanguageModel, SharedModel, raise_error
from morphlm.engine._text cimport bytes_of, string_view

from threading import Lock

import numpy as np

from morphlm.text.sentences import decode, encode

ctypedef vector[uint32_t] Cut
ctypedef int (*Rewrite)(void*, string_view, string&) except -1 nogil
ctypedef int (*CutWords)(void*, const vector[string]&, vector[Cut]&) except -1 nogil

cdef extern from "core/search/words/default_weight.h" namespace "morphlm" nogil:
    cdef cppclass Pieces:
        vector[string] spellings, names
        Cut boundaries
        bint marks_ends

    cdef cppclass Place:
        pass

    cdef cppclass Change:
        Place place
        float log10, term_bonus
        int words

    cdef cppclass Options "morphlm::WordScores::Options":
        double unseen_log10
        bint looks_back

    cdef cppclass CoreScores "morphlm::WordScores":
        CoreScores(shared_ptr[CoreTables], Options) except +raise_error
        Change step(Place&, uint32_t) except +raise_error
        Change finish(Place&) except +raise_error
        Place after(Place&, uint32_t) except +raise_error
        void expect(vector[pair[Place, uint32_t]]&) except +raise_error
        void tidy() except +raise_error

    cdef cppclass CoreBeginnings "morphlm::Beginnings":
        CoreBeginnings(SharedModel) except +raise_error
        double without_history(string_view) except +raise_error

    const char* kOfOtherUnits
    double kLeastUsefulWeight
    vector[string] sample_of(CoreTables&) except +raise_error
    double default_weight(CoreTables&) except +raise_error

cdef extern from "core/search/words/beam_fusion.h" namespace "morphlm" nogil:
    double kUnseenPenalty

    cdef struct FusionWeights:
        double weight, word_bonus, term_weight
        size_t candidates

    cdef cppclass CoreFusion "morphlm::BeamFusion":
        CoreFusion(CoreScores&, vector[Cut]&, size_t, bint) except +raise_error
        void fuse(float*, size_t, FusionWeights&) except +raise_error
        void advance(vector[uint32_t]&, Cut&) except +raise_error

cdef extern from *:
    """
    #include "core/engine/callbacks.h"
    #include "core/search/words/wording.h"

    template <class Answer, class Function>
    static auto calling(Function function, void* self) {
      return [=](const auto& question) {
        Answer answer;
        morphlm::call_back(function, self, question, answer);
        return answer;
      };
    }

    template <class Rewrite, class CutWords>
    static morphlm::WordTables* new_tables(morphlm::SharedModel model, morphlm::Pieces pieces, void* self, Rewrite respell,
                                           Rewrite apply, CutWords cut) {
      if (cut) pieces.cut = calling<std::vector<morphlm::Cut>>(cut, self);
      return new morphlm::WordTables(model, pieces, {calling<std::string>(respell, self), calling<std::string>(apply, self)});
    }

    static bool is_of_words(const morphlm::WordTables& tables) { return tables.reader.units() == morphlm::Reader::Units::kWords; }
    static bool has_terms(const morphlm::WordTables& tables) { return !tables.terms.empty(); }
    static double settled(const morphlm::WordTables& tables, morphlm::Piece piece, const morphlm::Change& change) {
      return morphlm::settled_nats(tables.pieces.spelling(piece), change);
    }
    """
    CoreTables* new_tables(SharedModel, Pieces, void*, Rewrite, Rewrite, CutWords) except +raise_error
    bint is_of_words(CoreTables&)
    bint has_terms(CoreTables&)
    double settled(CoreTables&, uint32_t, Change&)

OF_OTHER_UNITS = decode(kOfOtherUnits)
LEAST_USEFUL_WEIGHT = kLeastUsefulWeight
UNSEEN_PENALTY = kUnseenPenalty


cdef int respell(void* tables, string_view text, string& out) except -1 with gil:
    (&out)[0] = encode((<WordTables>tables).settings.respell(decode(bytes_of(text))))
    return 0


cdef int apply(void* tables, string_view text, string& out) except -1 with gil:
    (&out)[0] = encode((<WordTables>tables).settings.apply(decode(bytes_of(text))))
    return 0


cdef int cut_words(void* tables, const vector[string]& words, vector[Cut]& out) except -1 with gil:
    (&out)[0] = (<WordTables>tables).cut([decode(word) for word in list(words)])
    return 0


cdef class WordTables:
    def __cinit__(self, LanguageModel binding not None, settings, spellings, boundaries=(), marks_ends=False, names=(), cut=None):
        cdef Pieces pieces
        pieces.spellings, pieces.boundaries, pieces.marks_ends, pieces.names = spellings, boundaries, marks_ends, names
        self.settings, self.cut = settings, cut
        cdef CutWords cutter = NULL
        if cut is not None:
            cutter = cut_words
        self.tables.reset(new_tables(binding.shared, pieces, <void*>self, respell, apply, cutter))

    @property
    def is_of_words(self):
        return is_of_words(self.tables.get()[0])

    @property
    def has_terms(self):
        return has_terms(self.tables.get()[0])

    def sample(self):
        return [text.decode(errors="replace") for text in list(sample_of(self.tables.get()[0]))]

    def default_weight(self):
        return default_weight(self.tables.get()[0])


cdef class WordScores:
    cdef WordTables tables
    cdef unique_ptr[CoreScores] scores
    cdef object latest  # the search that its places are of
    cdef object lock  # as a callback lets other threads run

    def __cinit__(self, WordTables tables not None, double unseen_log10=0, bint looks_back=True):
        cdef Options options
        options.unseen_log10, options.looks_back = unseen_log10, looks_back
        self.tables, self.lock = tables, Lock()
        self.scores.reset(new CoreScores(tables.tables, options))

    def totals(self, vector[Cut] hypotheses, bint finished=True):
        with self.lock:
            return self.sums(hypotheses, finished)

    cdef sums(self, vector[Cut]& hypotheses, bint finished):
        cdef CoreScores* scores = self.scores.get()
        cdef vector[pair[Place, uint32_t]] steps
        cdef Change change, start
        cdef uint32_t piece
        cdef size_t row
        result = np.zeros((hypotheses.size(), 4))
        cdef double[:, ::1] out = result
        self.latest = None
        scores.tidy()
        for row in range(hypotheses.size()):
            change = start
            for piece in hypotheses[row]:
                steps.push_back(pair[Place, uint32_t](change.place, piece))
                change.place = scores.after(change.place, piece)
        scores.expect(steps)
        for row in range(hypotheses.size()):
            change = start
            for place in range(hypotheses[row].size() + finished):
                if place < hypotheses[row].size():
                    piece = hypotheses[row][place]
                    change = scores.step(change.place, piece)
                else:
                    piece = UINT32_MAX  # which spells nothing
                    change = scores.finish(change.place)
                out[row, 0] += change.log10
                out[row, 1] += change.words
                out[row, 2] += change.term_bonus
                out[row, 3] += settled(self.tables.tables.get()[0], piece, change)
        return result


cdef class BeamFusion:
    cdef WordScores scores
    cdef unique_ptr[CoreFusion] fusion
    cdef size_t beams
    cdef object mark

    def __cinit__(self, WordScores scores not None, vector[Cut] prompts, size_t width, bint is_speech=False):
        self.scores, self.beams = scores, prompts.size()
        with scores.lock:
            self.mark = scores.latest = object()
            self.fusion.reset(new CoreFusion(scores.scores.get()[0], prompts, width, is_speech))

    cdef CoreFusion* current(self) except NULL:
        if self.scores.latest is not self.mark:
            raise RuntimeError("another search has begun with these scores. Use one object in one search at a time.")
        return self.fusion.get()

    def fuse(self, float[:, ::1] rows not None, double weight, double word_bonus, double term_weight, size_t candidates):
        cdef FusionWeights weights = FusionWeights(weight, word_bonus, term_weight, candidates)
        if <size_t>rows.shape[0] != self.beams:
            raise ValueError("each beam needs a row")
        with self.scores.lock:
            self.current().fuse(&rows[0, 0], rows.shape[1], weights)

    def advance(self, vector[uint32_t] parents, Cut pieces):
        with self.scores.lock:
            self.current().advance(parents, pieces)


cdef class Beginnings:
    cdef unique_ptr[CoreBeginnings] beginnings

    def __cinit__(self, LanguageModel binding not None):
        self.beginnings.reset(new CoreBeginnings(binding.shared))

    def probability(self, bytes prefix not None):
        return self.beginnings.get().without_history(string_view(prefix, len(prefix)))
