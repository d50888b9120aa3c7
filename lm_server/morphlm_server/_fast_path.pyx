"""Bindings of lm_server/fast_path."""

from libc.stdint cimport uint32_t, uint64_t
from libcpp cimport bool
from libcpp.memory cimport make_shared, shared_ptr
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.models._core cimport CoreModel
from morphlm.models._text cimport string_view

cdef extern from "fast_path/fast_path.h" namespace "morphlm" nogil:
    cdef cppclass CoreAnswers "morphlm::Answers":
        pass

    cdef cppclass Times "morphlm::FastPath::Times":
        string method, model
        vector[uint64_t] counts
        double seconds

    cdef cppclass CoreFastPath "morphlm::FastPath":
        CoreFastPath(vector[double], string) except +
        void route(string, shared_ptr[CoreAnswers], shared_ptr[CoreAnswers]) except +
        bint answer(string, string_view, double, string&)
        const void* shortcut()
        void count(string, string, double) except +
        vector[Times] times() except +
        uint64_t hits()
        uint64_t misses()


cdef class Answers:
    cdef shared_ptr[CoreAnswers] answers

    def __cinit__(self, CoreModel model not None, str version, bool changes_text, uint32_t revision, size_t cores):
        cdef string name = version.encode()
        self.answers = make_shared[CoreAnswers](model.model, model.cache.cache, name, changes_text, revision, cores)


cdef shared_ptr[CoreAnswers] shared(Answers answers):
    return shared_ptr[CoreAnswers]() if answers is None else answers.answers


cdef class FastPath:
    cdef CoreFastPath* fast_path

    def __cinit__(self, bounds, str only):
        self.fast_path = new CoreFastPath(bounds, only.encode())

    def __dealloc__(self):
        del self.fast_path

    def route(self, str name, Answers current, Answers retired):
        self.fast_path.route(name.encode(), shared(current), shared(retired))

    def answer(self, str method, bytes request not None):
        cdef string name = method.encode(), out
        cdef string_view view = string_view(request, len(request))
        cdef bint answered
        with nogil:
            answered = self.fast_path.answer(name, view, 0, out)
        return <bytes>out if answered else None

    @property
    def shortcut(self):
        return <size_t>self.fast_path.shortcut()

    def count(self, str method, str model, double seconds):
        self.fast_path.count(method.encode(), model.encode(), seconds)

    def times(self):
        cdef vector[Times] rows = self.fast_path.times()
        return [(row.method.decode("utf-8"), row.model.decode("utf-8"), row.counts, row.seconds) for row in rows]

    @property
    def hits(self):
        return self.fast_path.hits()

    @property
    def misses(self):
        return self.fast_path.misses()
