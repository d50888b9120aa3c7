"""Bindings of lm_server/fast_path."""

from libc.stdint cimport uint64_t
from libcpp.map cimport map
from libcpp.memory cimport make_unique, unique_ptr
from libcpp.pair cimport pair
from libcpp.string cimport string
from libcpp.vector cimport vector

from morphlm.engine._language_model cimport LanguageModel, SharedModel

cdef extern from "fast_path/fast_path.h" namespace "morphlm" nogil:
    cdef cppclass ModelVersion:
        string name, version
        SharedModel model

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
        void offer(ModelVersion&, ModelVersion&) except +


cdef ModelVersion version_of(snapshot) except *:
    cdef ModelVersion version
    version.name = snapshot.name.encode()
    version.version = snapshot.version.encode()
    if snapshot.backend.is_in_core:
        version.model = (<LanguageModel?>snapshot.backend.language_model).shared
    return version


cdef void keep(void* kept, const char* answer, size_t size) noexcept nogil:
    (<string*>kept).assign(answer, size)


cdef class FastPath:
    cdef unique_ptr[CoreFastPath] path
    cdef readonly size_t address

    def __cinit__(self, size_t cores, size_t max_batch, vector[double] latency_bounds):
        self.path = make_unique[CoreFastPath](cores, max_batch, latency_bounds)
        self.address = <size_t><FastPathInterface*>self.path.get()

    def offer(self, current, retired):
        self.path.get().offer(version_of(current), version_of(retired))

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
