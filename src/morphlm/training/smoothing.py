"""Interpolated modified Kneser-Ney (Chen & Goodman 1998), with the conventions of KenLM's lmplz."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.progress import Progress, silent

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)

_Integers = NDArray[np.signedinteger[Any]]


@dataclass
class Level:
    """The distinct n-grams of one length. `prefix` and `suffix` are rows of the level below."""

    place: _Integers  # where in the text one occurrence ends
    prefix: _Integers
    suffix: _Integers
    counts: _Integers


def count_ngrams(text: NDArray[np.int32], begin: int, order: int, progress: Progress = silent) -> list[Level]:
    """Below the highest order, an n-gram counts the different words before it, unless it starts a sentence."""
    # At high orders, each level has nearly a row a token.
    index: type[np.signedinteger[Any]] = np.int32 if len(text) < 2**31 else np.int64
    words = np.arange(begin + 1)
    levels = [Level(words, np.zeros_like(words), np.zeros_like(words), np.bincount(text))]
    row_at = text.astype(np.int64)  # the row of the n-gram that ends at each place, or -1
    for length in range(2, order + 1):
        progress("counting", (length - 2) / (order - 1), f"{length}-grams")
        places = np.flatnonzero((row_at[:-1] >= 0) & (text[1:] != begin)) + 1
        keys = row_at[places - 1] * len(words) + text[places]
        _, first, rows, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        last = places[first]
        level = Level(*(column.astype(index) for column in (last, row_at[last - 1], row_at[last], counts)))
        extensions = np.bincount(level.suffix, minlength=len(levels[-1].counts))
        levels[-1].counts = np.where(extensions > 0, extensions, levels[-1].counts).astype(index)
        levels.append(level)
        row_at.fill(-1)
        row_at[places] = rows
    levels[0].counts[begin] = 0
    return levels


def discounts_of(counts: _Integers) -> NDArray[np.float64] | None:
    """For counts of 0, 1, 2 and more, or None if the counts of counts give no usable estimate."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not n[:3].all():
        return None
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0, discounts) if (discounts > 0).all() else None


def estimate(levels: list[Level]) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64] | None]]:
    """Each level's probabilities, with its back-off weights."""
    lower = np.array([1 / (len(levels[0].counts) - 1)])  # uniform over all words but <s>
    for length, level in enumerate(levels, 1):
        if (discounts := discounts_of(level.counts)) is None:
            discounts = np.array([0, *FALLBACK_DISCOUNTS])
        taken = discounts[np.minimum(level.counts, 3)]
        totals = np.bincount(level.prefix, level.counts, len(lower))
        backoffs = np.divide(
            np.bincount(level.prefix, taken, len(lower)), totals, np.ones(len(lower)), where=totals > 0
        )
        if length > 1:
            yield lower, backoffs
        lower = (level.counts - taken) / totals[level.prefix] + backoffs[level.prefix] * lower[level.suffix]
    yield lower, None
