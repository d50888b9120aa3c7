# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/exporting."""

from libc.stdint cimport int32_t, int64_t
from libcpp.memory cimport shared_ptr, unique_ptr
from libcpp.vector cimport vector

from morphlm.models._core cimport CoreModel, Model

import numpy as np

cdef extern from "core/exporting/followers.h" namespace "morphlm" nogil:
    cdef struct LowerOrders:
        const int32_t* children
        const int32_t* suffix
        const int32_t* last
        const double* probability
        const double* backoff

    cdef struct BackoffContext:
        int32_t node
        float weight
        const int32_t* histories
        size_t count
        const int32_t* wanted
        const int32_t* wanted_end

    cdef cppclass Follower:
        pass

    cdef cppclass FollowerSearch:
        FollowerSearch(const shared_ptr[Model]&, const LowerOrders&, float, float) except +
        float search(const BackoffContext&, vector[Follower]&) except +

FOLLOWER = np.dtype([("context", np.int32), ("word", np.int32), ("probability", np.float32), ("gains", np.int32)])


def find_followers(CoreModel core not None, lower, const int32_t[::1] children, const int32_t[::1] nodes,
                   const int32_t[:, ::1] histories, const int64_t[::1] history_starts, const int32_t[::1] wanted,
                   const int32_t[:, ::1] wanted_spans, float least_gain, float least_weight):
    cdef const int32_t[::1] suffix = lower.trie.suffix, last = lower.trie.last
    cdef const double[::1] probability = lower.probability, backoff = lower.backoff
    cdef const float[::1] expected = lower.expected
    cdef LowerOrders orders = LowerOrders(&children[0], &suffix[0], &last[0], &probability[0], &backoff[0])
    cdef unique_ptr[FollowerSearch] search
    search.reset(new FollowerSearch(core.neural.model, orders, least_gain, least_weight))
    result = np.empty(nodes.shape[0], np.float32)
    cdef float[::1] novelty = result
    cdef vector[Follower] found
    cdef BackoffContext context
    cdef Py_ssize_t i
    with nogil:
        for i in range(nodes.shape[0]):
            context.node, context.weight = nodes[i], expected[nodes[i]]
            context.histories = &histories[history_starts[i], 0]
            context.count = history_starts[i + 1] - history_starts[i]
            context.wanted, context.wanted_end = &wanted[0] + wanted_spans[i, 0], &wanted[0] + wanted_spans[i, 1]
            novelty[i] = search.get().search(context, found)
    raw = (<const char*>found.data())[:found.size() * sizeof(Follower)] if found.size() else b""
    return np.frombuffer(raw, FOLLOWER), result
