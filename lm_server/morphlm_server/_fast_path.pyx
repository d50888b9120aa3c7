"""Bindings of lm_server/fast_path."""

from libc.stdint cimport uint32_t, uint64_t
from libcpp cimport bool
from libcpp.map cimport map
from libcpp.memory cimport make_shared, make_unique, shared_ptr, unique_ptr
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport LanguageModel

cdef extern from "fast_path/fast_path.h" namespace "morphlm" nogil:
    cdef cppclass CoreAnswers "morphlm::Answers":
        pass

    cdef struct Histogram "morphlm::Latencies::Histogram":
        vector[uint64_t] counts
        double seconds

    cdef cppclass Latencies:
        void record(string, string, double) except +
        map[pair[string, string], Histogram] histograms() except +

    cdef cppclass FastPathInterface:
        bint answer(const char*, const char*, size_t, double, void (*)(void*, const char*, size_t), void*)

    cdef cppclass CoreFastPath "morphlm::FastPath"(FastPathInterface):
        Latencies latencies
        void offer(string, shared_ptr[CoreAnswers], shared_ptr[CoreAnswers]) except +
        uint64_t hits()
        uint64_t misses()


cdef class Answers:
    cdef shared_ptr[CoreAnswers] answers

    def __cinit__(self, LanguageModel model not None, str version, size_t cores):
        cdef string name = version.encode()
        self.answers = make_shared[CoreAnswers](model.shared, name, cores)


cdef shared_ptr[CoreAnswers] shared(Answers answers):
    return shared_ptr[CoreAnswers]() if answers is None else answers.answers


cdef void keep(void* kept, const char* answer, size_t size) noexcept nogil:
    (<string*>kept).assign(answer, size)


cdef class FastPath:
    cdef unique_ptr[CoreFastPath] path
    cdef readonly size_t address

    def __cinit__(self, str only, vector[double] latency_bounds):
        self.path = make_unique[CoreFastPath](<string>only.encode(), latency_bounds)
        self.address = <size_t><FastPathInterface*>self.path.get()

    def offer(self, str name, Answers current, Answers retired):
        self.path.get().offer(name.encode(), shared(current), shared(retired))

    def answer(self, str method, bytes request not None):
        cdef string name = method.encode(), answer
        cdef const char* data = request
        cdef size_t size = len(request)
        with nogil:
            answered = self.path.get().answer(name.c_str(), data, size, 0, keep, &answer)
        return <bytes>answer if answered else None

    def record_latency(self, str method, str model, double seconds):
        self.path.get().latencies.record(method.encode(), model.encode(), seconds)

    def latencies(self):
        cdef dict rows = self.path.get().latencies.histograms()
        return [(method.decode(), model.decode(), row["counts"], row["seconds"]) for (method, model), row in rows.items()]

    @property
    def hits(self):
        return self.path.get().hits()

    @property
    def misses(self):
        return self.path.get().misses()
