# cython: auto_pickle=False
"""Bindings of src/core/correcting."""

from libc.stdint cimport uint32_t
from libcpp.memory cimport shared_ptr, unique_ptr
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport CoreLanguageModel, LanguageModel, SharedModel, WordList, raise_error

cdef extern from "core/correcting/corrector.h" namespace "morphlm" nogil:
    cdef struct Habit:
        string typed, meant
        float cost

    cdef enum class Case:
        kUpper

    cdef cppclass CoreLexicon "morphlm::Lexicon":
        Case letter_case
        CoreLexicon(CoreLanguageModel&, vector[string]&) except +raise_error

    cdef enum class Role:
        pass

    cdef struct Token:
        uint32_t word
        Role role
        bint is_after_space

    cdef cppclass Correction:
        uint32_t line, start "from", stop "to"
        string words
        double chance
        vector[pair[string, double]] runners_up

    cdef struct Options "morphlm::Corrector::Options":
        bint accents, typos
        double confidence
        size_t runners_up

    cdef cppclass CoreCorrector "morphlm::Corrector":
        CoreCorrector(SharedModel, shared_ptr[CoreLexicon], vector[uint32_t], vector[Habit]&, Options) except +
        uint32_t number_of(string&) except +
        void forget_words()
        vector[Correction] correct(vector[vector[Token]]&) except +raise_error


cdef class Lexicon:
    cdef shared_ptr[CoreLexicon] lexicon

    def __cinit__(self, LanguageModel binding not None):
        cdef WordList words = binding.model.vocabulary()
        with nogil:
            self.lexicon.reset(new CoreLexicon(binding.model[0], words.get()[0]))

    @property
    def is_upper(self):
        return self.lexicon.get().letter_case == Case.kUpper


cdef class Corrector:
    cdef unique_ptr[CoreCorrector] corrector

    def __cinit__(self, LanguageModel binding not None, Lexicon lexicon not None, vector[uint32_t] bare,
                  vector[Habit] habits, Options options):
        self.corrector.reset(new CoreCorrector(binding.shared, lexicon.lexicon, bare, habits, options))

    def forget_words(self):
        self.corrector.get().forget_words()

    def number_of(self, bytes typed not None):
        return self.corrector.get().number_of(typed)

    def correct(self, list lines not None):
        cdef vector[vector[Token]] tokens = vector[vector[Token]](len(lines))
        cdef vector[vector[uint32_t]] places = vector[vector[uint32_t]](len(lines))
        cdef vector[Correction] found
        cdef Correction* correction
        cdef Token token
        cdef tuple piece
        cdef list pieces
        cdef list texts, changes, result = []
        cdef size_t line, place, i, k
        for line, pieces in enumerate(lines):
            texts = []
            for place, piece in enumerate(pieces):
                texts.append(piece[0])
                if piece[1] is None:
                    continue
                token.word, token.role = piece[1], <Role><int>piece[2]
                is_after_one = not places[line].empty() and places[line].back() + 2 == place
                token.is_after_space = is_after_one and texts[place - 1] == " "
                tokens[line].push_back(token)
                places[line].push_back(place)
            result.append((texts, []))
        with nogil:
            found = self.corrector.get().correct(tokens)
        for i in range(found.size()):
            correction = &found[i]
            line = correction.line
            others = []
            for k in range(correction.runners_up.size()):
                others.append((correction.runners_up[k].first.decode("utf-8"), correction.runners_up[k].second))
            start, stop = places[line][correction.start], places[line][correction.stop - 1] + 1
            changes = result[line][1]
            changes.append((start, stop, correction.words.decode("utf-8"), correction.chance, tuple(others)))
        return result
