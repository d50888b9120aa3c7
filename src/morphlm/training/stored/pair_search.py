"""Which two words each row of E is for. A file without the section "pair_words" has only hashes of their numbers."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.int64]
Hashes = NDArray[np.uint64]

_NUMBER_BITS = 24  # a slot of an index has the top 40 bits of a hash over a number
_EMPTY = (1 << _NUMBER_BITS) - 1
_MULTIPLIERS = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
_MOST_TRIED = 1 << 25
_AT_ONCE = 1 << 15


def find_pairs(index: Hashes, counts: Words, likely: Words | None) -> Words:
    """The older and the last word of each row of the section "pair_index". Raises ValueError if a row has none.

    The `likely` pairs are tried first, and then pairs of frequent words. The hashes that are left are undone.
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
            used, same = rows[at] != _EMPTY, (index[at] ^ hashes) >> np.uint64(_NUMBER_BITS) == 0
            hits = np.flatnonzero(used & same)
            hits = hits[pairs[rows[at[hits]], 0] < 0]
            pairs[rows[at[hits]]] = np.column_stack(np.divmod(keys[hits], 1 << 32))
            missing -= len(hits)
            keys, hashes, at = keys[used & ~same], hashes[used & ~same], (at[used & ~same] + 1) % len(index)
    slots = np.flatnonzero(rows != _EMPTY)
    for slot in slots[pairs[rows[slots], 0] < 0].tolist():
        pairs[rows[slot]] = _pair_in(index, slot, len(counts))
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
            tried += len(keys)
            if tried > _MOST_TRIED:
                return
            yield keys


def _pair_in(index: Hashes, slot: int, begin: int) -> tuple[int, int]:
    """Of all the hashes that could have come to this slot, just one is that of two word numbers, up to `begin`."""
    for hashes in _possible_hashes(index, slot):
        keys = _unhash(hashes)
        for key in keys[keys < np.uint64((begin + 1) << 32)].tolist():
            if key & 0xFFFFFFFF <= begin:
                return key >> 32, key & 0xFFFFFFFF
    raise ValueError("a hash is of no two words")


def _possible_hashes(index: Hashes, slot: int) -> Iterator[Hashes]:
    """A hash's low 32 bits choose its home, which is the slot or one of the full slots just before it."""
    high, least = divmod(int(index[slot]) & ~_EMPTY, 1 << 32)
    home = slot
    while int(index[home]) & _EMPTY != _EMPTY:
        first = max((home << 32) // len(index), least)
        last = min(((home + 1) << 32) // len(index), least + _EMPTY)
        for start in range(first, last + 1, _AT_ONCE):
            yield np.arange(min(_AT_ONCE, last + 1 - start), dtype=np.uint64) + np.uint64(high << 32 | start)
        home = (home - 1) % len(index)


def _hash(keys: Words) -> Hashes:
    """`pair_hash` of src/core/neural/context_network.h."""
    x = (keys.view(np.uint64) ^ np.uint64(1)) * np.uint64(_MULTIPLIERS[0])
    x ^= x >> np.uint64(32)
    x *= np.uint64(_MULTIPLIERS[1])
    x ^= x >> np.uint64(29)
    return x


def _unhash(hashes: Hashes) -> Hashes:
    x = hashes ^ (hashes >> np.uint64(29)) ^ (hashes >> np.uint64(58))
    x *= np.uint64(pow(_MULTIPLIERS[1], -1, 1 << 64))
    x ^= x >> np.uint64(32)
    x *= np.uint64(pow(_MULTIPLIERS[0], -1, 1 << 64))
    return np.asarray(x ^ np.uint64(1))
