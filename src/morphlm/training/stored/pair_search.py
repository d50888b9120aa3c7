"""Finds which two words each row of E is for. The file has only hashes of their numbers, which new words change."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.int64]

_NUMBER_BITS = np.uint64(24)  # a slot of an index has the top 40 bits of a hash over a number
_EMPTY = (1 << 24) - 1
_MOST_TRIED = 1 << 28  # a few seconds; the pairs that are left are of rare words, and their vectors small
_AT_ONCE = 1 << 15


def find_pairs(index: NDArray[np.uint64], counts: Words, likely: Words | None) -> Words:
    """The older and the last word of each row of the section "pair_index", or -1 twice if they were not found.

    The `likely` pairs are tried first, and then all pairs from the most frequent words down.
    """
    rows = (index & np.uint64(_EMPTY)).astype(np.int64)
    pairs = np.full((np.count_nonzero(rows != _EMPTY), 2), -1)
    sieve = np.zeros(1 << 22, np.bool_)  # spares nearly all pairs the walk through the index
    sieve[index[rows != _EMPTY] >> np.uint64(42)] = True
    missing = len(pairs)
    for keys in _candidates(counts, likely):
        if not missing:
            break
        hashes = _hash(keys)
        passed = np.flatnonzero(sieve[(hashes >> np.uint64(42)).view(np.int64)])
        keys, hashes = keys[passed], hashes[passed]
        at = ((hashes & np.uint64(0xFFFFFFFF)) * np.uint64(len(index)) >> np.uint64(32)).astype(np.int64)
        while len(at):
            used, same = rows[at] != _EMPTY, (index[at] ^ hashes) >> _NUMBER_BITS == 0
            hits = np.flatnonzero(used & same)
            hits = hits[pairs[rows[at[hits]], 0] < 0]
            pairs[rows[at[hits]]] = np.column_stack(np.divmod(keys[hits], 1 << 32))
            missing -= len(hits)
            keys, hashes, at = keys[used & ~same], hashes[used & ~same], (at[used & ~same] + 1) % len(index)
    return pairs


def _candidates(counts: Words, likely: Words | None) -> Iterator[Words]:
    """Pairs as `older << 32 | last`, in the order of the product of the two words' ranks, to within a factor of 4."""
    if likely is not None:
        yield likely[:, 0] << 32 | likely[:, 1]
    ranked = np.append(len(counts), np.argsort(-counts, kind="stable"))  # `<s>` first
    bands = [ranked[(1 << n) - 1 : (2 << n) - 1] for n in range(len(ranked).bit_length())]
    tried = 0
    for older, last in sorted(((a, b) for a in bands for b in bands), key=lambda two: two[0].size * two[1].size):
        step = max(_AT_ONCE // len(last), 1)
        for start in range(0, len(older), step):
            keys = (older[start : start + step, None] << 32 | last).ravel()
            if (tried := tried + len(keys)) > _MOST_TRIED:
                return
            yield keys


def _hash(keys: Words) -> NDArray[np.uint64]:
    """`pair_hash` of src/core/context_network.h."""
    x = (keys.view(np.uint64) ^ np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x ^= x >> np.uint64(32)
    x *= np.uint64(0xD6E8FEB86659FD93)
    x ^= x >> np.uint64(29)
    return x
