# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/training. The objects here point into the arrays that they are given, and keep them alive."""

import numpy as np

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libcpp.map cimport map
from libcpp.string cimport string
from scipy.linalg.cython_blas cimport sgemm

cdef extern from "core/training/worker.h" namespace "morphlm" nogil:
    const float kHalfStep, kSurprisesANat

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

    cdef cppclass Network:
        size_t positions, dim, words, classes, token_count, batch, noise_samples, class_draws
        const int32_t* widths
        const int32_t* tokens
        int32_t end
        const int32_t* pair_at
        Composition context, output
        const int32_t* class_starts
        const int32_t* class_of
        const float* token_weights
        const float* forget_rates
        const float* rival_chances
        const float* log_noise
        map[string, Parameter] weights
        float* output_vectors
        const int32_t* output_starts
        uint8_t* surprises
        float context_dropout, hidden_dropout, pair_dropout, prediction_dropout, self_normalisation, patience, pace
        Sgemm sgemm

    cdef cppclass RowTable:
        RowTable(Parameter&)

    void compose(Composition&, RowTable&, const int32_t*, size_t, float*)

    cdef cppclass CWorker "morphlm::Worker":
        CWorker(Network&) except +
        void learn(const uint32_t*, size_t, uint64_t) except +
        void finish() except +
        void compose_outputs(size_t, size_t) except +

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


HALF_STEP, SURPRISES_A_NAT = kHalfStep, kSurprisesANat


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
    cdef object network

    def __init__(self, network, size_t batch):
        self.network = network
        recipe = network.recipe
        cdef Network* net = &self.net
        net.positions, net.dim = recipe.order - 1, recipe.dim
        net.words, net.classes = len(network.class_of), len(network.class_starts) - 1
        net.pair_at = <const int32_t*>NULL if network.pairs is None else ints(network.pairs.at)
        net.tokens, net.token_count, net.end = ints(network.tokens), len(network.tokens), network.end
        net.context, net.output = composition(network.context), composition(network.output)
        net.class_starts, net.class_of = ints(network.class_starts), ints(network.class_of)
        net.token_weights, net.forget_rates = floats(network.token_weights), floats(network.forget_rates)
        net.log_noise, net.output_vectors = floats(network.log_noise), floats(network.output_vectors)
        net.rival_chances, net.class_draws = floats(network.rival_chances), recipe.class_draws
        net.widths, net.output_starts = ints(network.widths), ints(network.output_starts)
        net.surprises = <uint8_t*>start_of(network.surprises, np.uint8)
        for name, weight in network.weights.items():
            net.weights[name.encode()] = parameter(weight.values, weight.squares, weight.momentum, weight.rate)
        net.batch, net.noise_samples, net.patience = batch, recipe.noise_samples, recipe.patience
        net.hidden_dropout, net.pair_dropout = recipe.hidden_dropout, recipe.pair_dropout
        net.context_dropout, net.prediction_dropout = recipe.context_dropout, recipe.prediction_dropout
        net.self_normalisation = recipe.self_normalisation
        net.sgemm = <Sgemm>sgemm
        self.worker = new CWorker(self.net)

    def __dealloc__(self):
        del self.worker

    def learn(self, const uint32_t[::1] places, uint64_t seed, float pace=1):
        self.net.pace = pace
        with nogil:
            self.worker.learn(&places[0], places.shape[0], seed)

    def finish(self):
        with nogil:
            self.worker.finish()

    def compose_outputs(self, size_t first, size_t last):
        with nogil:
            self.worker.compose_outputs(first, last)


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
