# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/training. The objects here point into the arrays that they are given, and keep them alive."""

import numpy as np

from libc.stdint cimport int16_t, int32_t, int64_t, uint32_t, uint64_t
from libcpp.map cimport map
from libcpp.string cimport string
from scipy.linalg.cython_blas cimport sgemm

cdef extern from "core/training/worker.h" namespace "morphlm" nogil:
    const float kHalfStep, kLossStepsANat

    ctypedef void* Sgemm

    cdef struct Parameter:
        float* values
        int16_t* halves
        float* squares
        float* momentum
        size_t rows, columns
        double rate

    cdef struct Composition:
        const int32_t* starts
        const int32_t* rows
        const float* weights

    cdef struct Array:
        void* data
        size_t size
        char type

    cdef cppclass Network:
        size_t positions, dim, words, token_count, batch
        int32_t end
        Composition context, output
        map[string, Parameter] weights
        map[string, Array] arrays
        map[string, double] recipe
        float rate_scale
        Sgemm sgemm

    cdef cppclass RowTable:
        RowTable(Parameter&)

    void compose(Composition&, RowTable&, const int32_t*, size_t, float*)

    cdef cppclass CWorker "morphlm::Worker":
        CWorker(Network&) except +
        void learn(const uint32_t*, size_t, uint64_t) except +
        void finish() except +
        void refresh(size_t, size_t) except +

cdef extern from "core/training/exchange.h" namespace "morphlm" nogil:
    cdef struct Bigrams:
        const int64_t* starts
        const int32_t* neighbours
        const int64_t* counts

    cdef cppclass CExchange "morphlm::Exchange":
        CExchange(Bigrams, Bigrams, const int64_t*, size_t, size_t, double, int32_t*) except +
        void tabulate()
        void propose(size_t, size_t) except +
        void improve(size_t, size_t, bint) except +


cdef const int32_t* ints(const int32_t[::1] array) except? NULL:
    return &array[0]


cdef const int64_t* longs(const int64_t[::1] array) except? NULL:
    return &array[0]


cdef void* start_of(array, dtype) except? NULL:
    """An array that the workers only read may be one that Python cannot write."""
    if array is None or not array.size:
        return NULL
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"expected a contiguous array of {np.dtype(dtype)}")
    return <void*><size_t>array.ctypes.data


cdef float* floats(array) except? NULL:
    return <float*>start_of(array, np.float32)


cdef Parameter parameter(values, squares=None, momentum=None, rate=0) except *:
    cdef int16_t* halves = <int16_t*>start_of(values if values.dtype == np.int16 else None, np.int16)
    rows, columns = (*values.shape, 1)[:2]
    full = None if values.dtype == np.int16 else values
    return Parameter(floats(full), halves, floats(squares), floats(momentum), rows, columns, rate)


cdef Composition composition(matrix) except *:
    return Composition(ints(matrix.indptr), ints(matrix.indices), floats(matrix.data))


HALF_STEP, LOSS_STEPS_A_NAT = kHalfStep, kLossStepsANat


def sum_rows(matrix, table, const int32_t[::1] rows):
    sums = np.zeros((rows.shape[0], table.shape[1]), np.float32)
    if not (sums.size and matrix.nnz):
        return sums
    cdef Composition parts = composition(matrix)
    cdef float* out = floats(sums)
    cdef RowTable* factors = new RowTable(parameter(table))
    compose(parts, factors[0], &rows[0], rows.shape[0], out)
    del factors
    return sums


cdef class Worker:
    cdef Network net
    cdef CWorker* worker
    cdef object held

    def __init__(self, network, arrays, size_t batch):
        self.held = (network, arrays)
        cdef Network* net = &self.net
        net.positions, net.dim, net.batch = network.recipe.order - 1, network.recipe.dim, batch
        net.words, net.token_count, net.end = network.output.shape[0], len(network.tokens), network.end
        net.context, net.output = composition(network.context), composition(network.output)
        for name, weight in network.weights.items():
            net.weights[name.encode()] = parameter(weight.values, weight.squares, weight.momentum, weight.rate)
        for name, array in arrays.items():
            net.arrays[name.encode()] = Array(start_of(array, array.dtype), array.size, ord(array.dtype.char))
        for name, value in vars(network.recipe).items():
            if isinstance(value, (int, float)):
                net.recipe[name.encode()] = value
        net.sgemm = <Sgemm>sgemm
        self.worker = new CWorker(self.net)

    def __dealloc__(self):
        del self.worker

    def learn(self, const uint32_t[::1] places, uint64_t seed, float rate_scale=1):
        self.net.rate_scale = rate_scale
        with nogil:
            self.worker.learn(&places[0], places.shape[0], seed)

    def finish(self):
        with nogil:
            self.worker.finish()

    def refresh(self, size_t part, size_t parts):
        with nogil:
            self.worker.refresh(part, parts)


cdef class Exchange:
    cdef CExchange* exchange
    cdef object held

    def __init__(self, following, preceding, sizes, size_t classes, double size_penalty, int32_t[::1] class_of):
        self.held = (following, preceding, sizes, class_of)
        self.exchange = new CExchange(
            Bigrams(longs(following[0]), ints(following[1]), longs(following[2])),
            Bigrams(longs(preceding[0]), ints(preceding[1]), longs(preceding[2])),
            longs(sizes), len(sizes), classes, size_penalty, &class_of[0])

    def __dealloc__(self):
        del self.exchange

    def tabulate(self):
        with nogil:
            self.exchange.tabulate()

    def propose(self, size_t first, size_t last):
        with nogil:
            self.exchange.propose(first, last)

    def improve(self, size_t first, size_t last, bint anywhere):
        with nogil:
            self.exchange.improve(first, last, anywhere)
