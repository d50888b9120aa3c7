# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/training. The objects here point into the arrays that they are given, and keep them alive."""

import numpy as np

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libcpp.map cimport map
from libcpp.memory cimport unique_ptr
from libcpp.string cimport string
from scipy.linalg.cython_blas cimport sgemm

cdef extern from "core/training/worker.h" namespace "morphlm" nogil:
    const float kInt16Step, kLossStepsANat

    ctypedef void* Sgemm

    cdef struct Parameter:
        float* values
        int16_t* int16s
        float* squares
        float* momentum
        size_t rows, columns
        double rate

    cdef struct Composition:
        const int32_t* starts
        const int32_t* rows
        const float* weights

    cdef cppclass TrainableNetwork:
        size_t positions, dim, words, token_count, batch, worker, workers
        int32_t end
        Composition context, output
        map[string, Parameter] weights
        map[string, int32_t*] ints
        map[string, float*] floats
        map[string, uint8_t*] bytes
        map[string, double] recipe
        float rate_scale
        Sgemm sgemm

    cdef cppclass RowTable:
        RowTable(Parameter&)

    void compose(Composition&, RowTable&, const int32_t*, size_t, float*)

    cdef cppclass CWorker "morphlm::Worker":
        CWorker(TrainableNetwork&) except +
        void learn(const uint32_t*, size_t, uint64_t) except +
        void begin() except +
        void finish() except +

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


cdef void* start_of(array, dtype) except? NULL:
    """An array that the workers only read may be one that Python cannot write."""
    if array is None or not array.size:
        return NULL
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"expected a contiguous array of {np.dtype(dtype)}")
    return <void*><size_t>array.ctypes.data


cdef int32_t* ints(array) except? NULL:
    return <int32_t*>start_of(array, np.int32)


cdef int64_t* longs(array) except? NULL:
    return <int64_t*>start_of(array, np.int64)


cdef float* floats(array) except? NULL:
    return <float*>start_of(array, np.float32)


cdef Parameter parameter(values, squares=None, momentum=None, rate=0) except *:
    rows, columns = (*values.shape, 1)[:2]
    if values.dtype == np.int16:
        return Parameter(NULL, <int16_t*>start_of(values, np.int16), floats(squares), NULL, rows, columns, rate)
    return Parameter(floats(values), NULL, floats(squares), floats(momentum), rows, columns, rate)


cdef Composition composition(matrix) except *:
    return Composition(ints(matrix.indptr), ints(matrix.indices), floats(matrix.data))


INT16_STEP, LOSS_STEPS_A_NAT = kInt16Step, kLossStepsANat


def sum_rows(matrix, table, const int32_t[::1] rows, sums):
    cdef Composition parts = composition(matrix)
    cdef Parameter factors = parameter(table)
    cdef float* out = floats(sums)
    with nogil:
        compose(parts, RowTable(factors), &rows[0], rows.shape[0], out)


cdef class Worker:
    cdef TrainableNetwork net
    cdef unique_ptr[CWorker] worker
    cdef object held

    def __init__(self, network, arrays, size_t batch, size_t worker, size_t workers):
        self.held = (network, arrays)
        cdef TrainableNetwork* net = &self.net
        net.positions, net.dim, net.batch = network.recipe.order - 1, network.recipe.dim, batch
        net.words, net.token_count, net.end = network.output.shape[0], len(network.tokens), network.end
        net.worker, net.workers = worker, workers
        net.context, net.output = composition(network.context), composition(network.output)
        for name, weight in network.weights.items():
            net.weights[name.encode()] = parameter(weight.values, weight.squares, weight.momentum, weight.rate)
        for name, array in arrays.items():
            if array.dtype == np.int32:
                net.ints[name.encode()] = ints(array)
            elif array.dtype == np.float32:
                net.floats[name.encode()] = floats(array)
            else:
                net.bytes[name.encode()] = <uint8_t*>start_of(array, np.uint8)
        for name, value in vars(network.recipe).items():
            if isinstance(value, (int, float)):
                net.recipe[name.encode()] = value
        net.sgemm = <Sgemm>sgemm
        self.worker.reset(new CWorker(self.net))

    def begin(self):
        with nogil:
            self.worker.get().begin()

    def learn(self, const uint32_t[::1] places, uint64_t seed, float rate_scale):
        self.net.rate_scale = rate_scale
        with nogil:
            self.worker.get().learn(&places[0], places.shape[0], seed)

    def finish(self):
        with nogil:
            self.worker.get().finish()


cdef class Exchange:
    cdef unique_ptr[CExchange] exchange
    cdef object held

    def __init__(self, following, preceding, sizes, size_t classes, double size_penalty, int32_t[::1] class_of):
        self.held = (following, preceding, sizes, class_of)
        self.exchange.reset(new CExchange(
            Bigrams(longs(following[0]), ints(following[1]), longs(following[2])),
            Bigrams(longs(preceding[0]), ints(preceding[1]), longs(preceding[2])),
            longs(sizes), len(sizes), classes, size_penalty, &class_of[0]))

    def tabulate(self):
        with nogil:
            self.exchange.get().tabulate()

    def propose(self, size_t first, size_t last):
        with nogil:
            self.exchange.get().propose(first, last)

    def improve(self, size_t first, size_t last, bint anywhere):
        with nogil:
            self.exchange.get().improve(first, last, anywhere)
