# cython: boundscheck=False, wraparound=False, cdivision=True
"""The inner loop of MERT."""

import numpy as np

from libc.math cimport INFINITY


def envelopes(const double[::1] heights, const double[::1] slopes, const Py_ssize_t[::1] starts):
    cdef Py_ssize_t[::1] first = np.empty(starts.shape[0] - 1, np.intp)
    cdef double[::1] steps = np.empty(heights.shape[0])
    cdef Py_ssize_t[::1] losers = np.empty(heights.shape[0], np.intp)
    cdef Py_ssize_t[::1] winners = np.empty(heights.shape[0], np.intp)
    cdef Py_ssize_t[::1] candidates = np.empty(heights.shape[0], np.intp)
    cdef Py_ssize_t sentence, row, top, successor, i, left, kept, count = 0
    cdef double step, crossing, last
    with nogil:
        for sentence in range(first.shape[0]):
            top = starts[sentence]
            left = starts[sentence + 1] - top
            for i in range(left):
                row = starts[sentence] + i
                candidates[i] = row
                if slopes[row] < slopes[top] or (slopes[row] == slopes[top] and heights[row] > heights[top]):
                    top = row
            first[sentence] = top
            last = -INFINITY
            while True:  # only a steeper line can take over, so the candidates dwindle
                successor, step, kept = -1, INFINITY, 0
                for i in range(left):
                    row = candidates[i]
                    if slopes[row] > slopes[top]:
                        candidates[kept] = row
                        kept += 1
                        crossing = (heights[top] - heights[row]) / (slopes[row] - slopes[top])
                        if crossing < step:
                            successor, step = row, crossing
                if successor < 0:
                    break
                last = max(last, step)  # rounding must not put a sentence's changes out of order
                steps[count], losers[count], winners[count] = last, top, successor
                count += 1
                top, left = successor, kept
    return np.asarray(first), np.asarray(steps)[:count], np.asarray(losers)[:count], np.asarray(winners)[:count]
