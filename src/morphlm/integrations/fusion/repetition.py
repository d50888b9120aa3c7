"""Tells a decoder's loop from the repeated words of ordinary text."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

_RECENT, _MOST_REPEATED = 8, 4  # pairs of pieces


def loop_pieces(pieces: Sequence[int]) -> dict[int, int]:
    """The pieces that would continue a loop, each with the number of times that it has followed the last piece.

    A text is in a loop if most of its latest pairs of pieces came before. That also finds a loop that varies.
    """
    pairs = list(pairwise(pieces))
    earlier, recent = set(pairs[:-_RECENT]), pairs[-_RECENT:]
    if len(recent) - len(set(recent) - earlier) <= _MOST_REPEATED:
        return {}
    return Counter(second for first, second in pairs if first == pieces[-1])
