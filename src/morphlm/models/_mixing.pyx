# cython: boundscheck=False, wraparound=False
"""Bindings of src/core/engine/mixture_rule.h. An array of scores has a row for each part."""

from libc.math cimport log10 as log10_of
from libc.stdint cimport uint8_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

import numpy as np

cdef extern from "core/engine/mixture_rule.h" namespace "morphlm" nogil:
    float interpolate_one "morphlm::interpolate"(const float*, size_t, const double*, size_t)

    cdef cppclass Part "morphlm::MixtureRule::Part":
        double share, coverage
        bint open
        float outside

    cdef cppclass MixtureRule:
        MixtureRule(vector[Part]) except +
        float spelling(float*)
        void settle(float*, const uint8_t*, bint, float)
        float mix(const float*)

cdef size_t MANY = 4096  # tokens; fewer are mixed in less time than the GIL may take to come back


def interpolate(log10, shares):
    cdef vector[double] logs = [log10_of(share) for share in shares]
    if not 0 < logs.size() == <size_t>len(log10):
        raise ValueError("expected a share for each row")
    result = np.empty(log10.shape[1:], np.float32)
    cdef const float[:, ::1] rows = np.ascontiguousarray(log10, np.float32).reshape(len(log10), result.size)
    cdef float[::1] out = result.reshape(-1)
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            out[i] = interpolate_one(&rows[0, i], out.shape[0], logs.data(), logs.size())
    return result


def unseen_in(const uint8_t[:, ::1] oov):
    cdef Py_ssize_t i, part
    cdef list places = []
    for i in range(oov.shape[1]):
        for part in range(oov.shape[0]):
            if not oov[part, i]:
                break
        else:
            places.append(i)
    return places


cdef class Rule:
    cdef unique_ptr[MixtureRule] rule
    cdef Py_ssize_t parts

    def __cinit__(self, shares, are_open, coverage=None, outside=None):
        self.parts = len(shares)
        cdef vector[Part] parts = vector[Part](self.parts)
        for i in range(self.parts):
            parts[i].share, parts[i].open = shares[i], are_open[i]
            if coverage is not None:
                parts[i].coverage = coverage[i]
            if outside is not None:
                parts[i].outside = outside[i]
        self.rule.reset(new MixtureRule(parts))

    cdef check(self, Py_ssize_t rows):
        if not 0 < rows == self.parts:
            raise ValueError("expected a row for each part")

    def spelling(self, const float[:, ::1] alone):
        self.check(alone.shape[0])
        result = np.empty(alone.shape[1], np.float32)
        cdef float[::1] out = result
        cdef vector[float] column = vector[float](self.parts)
        cdef Py_ssize_t i, part
        for i in range(out.shape[0]):
            for part in range(self.parts):
                column[part] = alone[part, i]
            out[i] = self.rule.get().spelling(column.data())
        return result

    def mix(self, float[:, ::1] log10, const uint8_t[:, ::1] oov, spellings):
        self.check(log10.shape[0])
        if oov.shape[0] != log10.shape[0] or oov.shape[1] != log10.shape[1]:
            raise ValueError("expected a flag for each score")
        mixed, unseen = np.empty(log10.shape[1], np.float32), np.empty(log10.shape[1], np.bool_)
        cdef float[::1] out = mixed
        cdef uint8_t[::1] flags = unseen
        cdef vector[float] spelt = spellings, column = vector[float](self.parts)
        cdef vector[uint8_t] lacking = vector[uint8_t](self.parts)
        if <size_t>out.shape[0] < MANY:
            self.mix_all(log10, oov, spelt, column.data(), lacking.data(), out, flags)
        else:
            with nogil:
                self.mix_all(log10, oov, spelt, column.data(), lacking.data(), out, flags)
        return mixed, unseen

    cdef void mix_all(
        self, float[:, ::1] log10, const uint8_t[:, ::1] oov, vector[float]& spelt,
        float* column, uint8_t* lacking, float[::1] out, uint8_t[::1] unseen,
    ) noexcept nogil:
        cdef Py_ssize_t i, part
        cdef size_t done = 0
        for i in range(out.shape[0]):
            unseen[i] = True
            for part in range(self.parts):
                column[part], lacking[part] = log10[part, i], oov[part, i]
                unseen[i] &= lacking[part]
            self.rule.get().settle(column, lacking, unseen[i], spelt[done] if done < spelt.size() else 0)
            done += unseen[i]
            out[i] = self.rule.get().mix(column)
            for part in range(self.parts):
                log10[part, i] = column[part]
