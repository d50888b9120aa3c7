# cython: auto_pickle=False
"""The bindings of core/engine/open.h, and of what makes one model out of others."""

from libcpp.memory cimport shared_ptr
from libcpp.string cimport string
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport (
    Cache, CoreLanguageModel, FloatCache, LanguageModel, SharedModel, TextSettings, TokenScores, Words, arrays_of, bound,
    raise_error,
)
from morphlm.engine._text cimport bytes_of, string_view, views_of

import os

from morphlm.errors import MorphlmError

ctypedef int (*Ask)(void*, const char*, string_view, size_t, string&) except -1 nogil
ctypedef int (*Provide)(void*, string_view, string_view, int, SharedModel&, string&) except -1 nogil

cdef extern from "core/engine/callbacks.h" namespace "morphlm" nogil:
    cdef cppclass CallbackHost:
        CallbackHost(void*, Ask, Provide)

    TextSettings parse_settings "morphlm::TextSettings::parse"(string, string) except +raise_error

cdef extern from "core/engine/open.h" namespace "morphlm" nogil:
    cdef cppclass OpenOptions:
        shared_ptr[FloatCache] cache
        bint normalise

    SharedModel core_open "morphlm::open"(string, CallbackHost&, OpenOptions&) except +raise_error
    string_view core_kind_of "morphlm::kind_of"(string) except +

cdef extern from "core/engine/mix_file.h" namespace "morphlm" nogil:
    size_t kMaxComponents

    cdef struct ListedModel:
        string name
        double weight

    vector[ListedModel] core_parse_mix_file "morphlm::parse_mix_file"(string, string) except +raise_error

cdef extern from "core/engine/mixture.h" namespace "morphlm" nogil:
    cdef cppclass Component "morphlm::Mixture::Component":
        string name
        SharedModel model
        double weight

    cdef cppclass Part "morphlm::Mixture::Part":
        SharedModel model
        double share, times

    cdef cppclass Mixture(CoreLanguageModel):
        Mixture(vector[Component], CallbackHost&) except +raise_error
        vector[Component] components
        vector[Part] parts
        TokenScores by_component(Words&, bint, bint) except +raise_error

cdef extern from "core/engine/respelt.h" namespace "morphlm" nogil:
    unordered_map[string, string] swaps_for(CoreLanguageModel&, TextSettings, CallbackHost&) except +raise_error
    SharedModel respelt(SharedModel, TextSettings, CallbackHost&) except +raise_error

cdef extern from "core/engine/shared_text.h" namespace "morphlm" nogil:
    TextSettings shared_text(vector[string], vector[SharedModel], CallbackHost&) except +raise_error
    bint can_follow(TextSettings, TextSettings, CallbackHost&) except +raise_error
    bint core_is_of_characters "morphlm::is_of_characters"(CoreLanguageModel&) except +raise_error

MAX_COMPONENTS = kMaxComponents


cdef int ask(void* host, const char* method, string_view text, size_t number, string& answer) except -1 with gil:
    try:
        (&answer)[0] = getattr(<object>host, method.decode())(bytes_of(text), number) or b""
    except MorphlmError as error:
        (&answer)[0] = os.fsencode(str(error))
        return 1
    return 0


cdef int provide(
    void* host, string_view name, string_view kind, int is_component, SharedModel& model, string& refusal
) except -1 with gil:
    cdef LanguageModel provided
    try:
        provided = (<object>host).provide(os.fsdecode(bytes_of(name)), bytes_of(kind).decode(), bool(is_component))
    except MorphlmError as error:
        (&refusal)[0] = os.fsencode(str(error))
        return 1
    if provided is not None:
        (&model)[0] = provided.shared
    return 0


cdef TextSettings settings_in(bytes json) except *:
    return parse_settings(json, b"the model")


cdef class Host:
    cdef CallbackHost* host

    def __cinit__(self):
        self.host = new CallbackHost(<void*>self, ask, provide)

    def __dealloc__(self):
        del self.host

    def open_model(self, name, Cache cache not None, bint normalise):
        cdef string path = os.fsencode(name)
        cdef OpenOptions options
        options.cache = cache.cache
        options.normalise = normalise
        cdef SharedModel model
        with nogil:
            model = core_open(path, self.host[0], options)
        return bound(model)

    def mixture(self, names, models, weights):
        cdef vector[Component] components = vector[Component](len(names))
        for i in range(len(names)):
            components[i].name = os.fsencode(names[i])
            components[i].model = (<LanguageModel?>models[i]).shared
            components[i].weight = weights[i]
        return bound(SharedModel(new Mixture(components, self.host[0])))

    def shared_text(self, names, models):
        cdef vector[SharedModel] shared
        for model in models:
            shared.push_back((<LanguageModel?>model).shared)
        return shared_text([os.fsencode(name) for name in names], shared, self.host[0]).json

    def can_follow(self, bytes own, bytes leader):
        return can_follow(settings_in(own), settings_in(leader), self.host[0])

    def swaps_for(self, LanguageModel binding not None, bytes shared):
        return swaps_for(binding.model[0], settings_in(shared), self.host[0])

    def respelt(self, LanguageModel binding not None, bytes shared):
        return bound(respelt(binding.shared, settings_in(shared), self.host[0]))


def kind_of(bytes head not None):
    return bytes_of(core_kind_of(head)).decode()


def check_settings(bytes json not None, str place):
    parse_settings(json, os.fsencode(place))


def parse_mix_file(path, bytes contents not None):
    return [(os.fsdecode(listed.name), listed.weight) for listed in core_parse_mix_file(os.fsencode(path), contents)]


def is_of_characters(LanguageModel binding not None):
    return core_is_of_characters(binding.model[0])


cdef Mixture* mixture_in(LanguageModel binding) except NULL:
    if binding is None or binding.model.facts().kind != b"mixture":
        raise TypeError("expected a mixture")
    return <Mixture*>binding.model


def components_of(binding):
    cdef vector[Component] components = mixture_in(binding).components
    return [(os.fsdecode(each.name), bound(each.model), each.weight) for each in components]


def parts_of(binding):
    cdef vector[Part] parts = mixture_in(binding).parts
    return [(bound(each.model), each.share, each.times) for each in parts]


def by_component(binding, sentences):
    cdef Words views
    held = views_of(sentences, views)
    cdef TokenScores scores = mixture_in(binding).by_component(views, True, True)
    return arrays_of(scores)
