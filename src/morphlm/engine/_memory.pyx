# cython: auto_pickle=False
"""The bindings of core/engine/memory."""

from libc.stdint cimport uint64_t
from libcpp.deque cimport deque
from libcpp.memory cimport make_shared, shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport Distributions, LanguageModel, SharedModel, bound, raise_error
from morphlm.engine._text cimport string_view

cdef extern from "core/engine/memory/with_memory.h" namespace "morphlm" nogil:
    cdef cppclass SharedFacts "std::shared_ptr<const morphlm::WordFacts>":
        pass

    cdef cppclass State "morphlm::Document::State":
        deque[string] sentences
        double rare, returned

    cdef cppclass CoreDocument "morphlm::Document":
        void remember(string_view) except +
        State state() except +
        void restore(State&) except +
        uint64_t revision()
        vector[string] unseen_words(bint) except +

    SharedFacts word_facts_of(Distributions&) except +raise_error
    SharedModel with_memory(SharedModel, shared_ptr[CoreDocument]) except +raise_error


cdef class WordFacts:
    cdef SharedFacts facts

    def __cinit__(self, LanguageModel binding not None):
        with nogil:
            self.facts = word_facts_of(binding.model.unigrams())


cdef class Document:
    cdef shared_ptr[CoreDocument] document

    def __cinit__(self, WordFacts facts not None):
        self.document = make_shared[CoreDocument](facts.facts)

    def added_to(self, LanguageModel binding not None):
        return bound(with_memory(binding.shared, self.document))

    def remember(self, bytes sentence not None):
        cdef string_view view = string_view(sentence, len(sentence))
        with nogil:
            self.document.get().remember(view)

    @property
    def revision(self):
        return self.document.get().revision()

    def unseen_words(self):
        return self.document.get().unseen_words(False)

    def state(self):
        cdef State state = self.document.get().state()
        return [sentence for sentence in state.sentences], state.rare, state.returned

    def restore(self, sentences, double rare, double returned):
        cdef State state
        for sentence in sentences:
            state.sentences.push_back(sentence)
        state.rare, state.returned = rare, returned
        self.document.get().restore(state)
