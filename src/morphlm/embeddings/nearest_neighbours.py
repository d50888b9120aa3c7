"""Cosines in blocks, so that the memory of a search does not grow with the vocabulary."""

import numpy as np
from numpy.typing import NDArray

from morphlm.blocks import blocks
from morphlm.progress import Progress, silent

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

CSLS_NEIGHBOURS = 10
CSLS_WORDS = 20_000  # neighbourhoods are measured among this many words, which keeps fitting linear in the vocabulary
_QUERIES_AT_ONCE, _ROWS_AT_ONCE = 512, 16_384


def lengths(matrix: Floats) -> Floats:
    """The length of each row, and never 0."""
    return np.asarray(np.maximum(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)), np.float32(1e-20)))


def normalise(matrix: Floats) -> Floats:
    """Scale each row to unit length, in place. A row of zeros stays one."""
    matrix /= lengths(matrix)[:, None]
    return matrix


def nearest(
    queries: Floats, table: Floats, k: int, penalties: Floats | None = None, progress: Progress = silent
) -> tuple[Rows, Floats]:
    """For each query, the k best rows of `table`, best first, and their scores: the cosine less the row's penalty."""
    k = min(k, len(table))
    rows, scores = np.empty((len(queries), k), np.intp), np.empty((len(queries), k), np.float32)
    table_lengths = lengths(table)
    for part in blocks(len(queries), _QUERIES_AT_ONCE):
        asked = normalise(queries[part].copy())
        best_rows, best = rows[part, :0], scores[part, :0]
        for block in blocks(len(table), _ROWS_AT_ONCE):
            found = asked @ table[block].T
            found /= table_lengths[block]
            if penalties is not None:
                found -= penalties[block]
            top = np.argpartition(found, -min(k, found.shape[1]))[:, -k:]
            best_rows = np.hstack([best_rows, block.start + top])
            best = np.hstack([best, np.take_along_axis(found, top, 1)])
            order = np.lexsort((best_rows, -best))[:, :k]
            best_rows, best = np.take_along_axis(best_rows, order, 1), np.take_along_axis(best, order, 1)
        rows[part], scores[part] = best_rows, best
        progress("searching", part.stop / len(queries), "")
    return rows, scores


def hubness(points: Floats, others: Floats, progress: Progress = silent) -> Floats:
    """CSLS's r: the mean cosine of each point with its nearest neighbours among the first CSLS_WORDS others."""
    others = normalise(others[:CSLS_WORDS].copy())
    result = np.empty(len(points), np.float32)
    for part in blocks(len(points), _QUERIES_AT_ONCE):
        result[part] = mean_of_best(points[part] @ others.T)
        progress("measuring neighbourhoods", part.stop / len(points), "")
    return result / lengths(points)


def mean_of_best(cosines: Floats) -> Floats:
    """The mean of the CSLS_NEIGHBOURS highest values in each row."""
    k = min(CSLS_NEIGHBOURS, cosines.shape[1])
    parts = blocks(len(cosines), 64)
    return np.concatenate([np.partition(np.ascontiguousarray(cosines[part]), -k)[:, -k:].mean(1) for part in parts])
