"""The n-grams of the training text, each with what the text says of how far to trust it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl_file import Floats

Numbers = NDArray[np.int32]

NONE = -1
_MOST_NGRAMS = 6_000_000  # considered, in equal shares by length; past its share, a length loses its rarest
_ONE_OCCASION = 1500  # tokens: an n-gram that comes back sooner is probably still in the same document


@dataclass(frozen=True)
class Evidence:
    """N-grams are numbered by length, the words first, and then in the order of their `history` and `last` word."""

    starts: list[int]  # of each length from 1, and the end
    history: Numbers  # without the last word
    suffix: Numbers  # without the oldest
    oldest: Numbers
    last: Numbers
    count: Floats
    occasions: Floats  # the count, without repeats nearby
    surprise: Floats  # the network's mean -ln P of the last word, where the n-gram occurs
    followers: Floats  # how many different words come next

    @property
    def words(self) -> int:
        return self.starts[1]

    def lengths(self) -> list[slice]:
        """The n-grams of each length from 2."""
        return [slice(*bounds) for bounds in pairwise(self.starts[1:])]

    def find(self, text: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
        """For each length from 2: at each place of `text`, the history that ends before it and the n-gram that ends
        at it, or NONE."""
        ngrams = text
        for span in self.lengths():
            histories = np.append(NONE, ngrams[:-1])
            known = np.append(self.history[span].astype(np.int64) * self.words + self.last[span], -1)
            wanted = histories.astype(np.int64) * self.words + text
            rows = np.searchsorted(known[:-1], wanted)
            ngrams = np.where((histories >= 0) & (known[rows] == wanted), rows + span.start, NONE)
            yield histories, ngrams


def gather(text: Numbers, surprise: Floats, words: int, order: int) -> Evidence:
    """`text` has `<s>`, the last of the `words`, before each sentence. `surprise` has the network's -ln P by place."""
    numbers, nothing = np.arange(words, dtype=np.int32), np.full(words, NONE, np.int32)
    places = np.argsort(text, kind="stable").astype(np.uint32)
    count, occasions, mean = np.ones((3, words), np.float32)
    firsts, *tallies = _tally(text[places], places, surprise)
    for column, tally in zip((count, occasions, mean), tallies, strict=True):
        column[text[places[firsts]]] = tally
    columns, followers = [(nothing, nothing, numbers, numbers, count, occasions, mean)], []

    starts, least, ngram_at = [0, words], 1, text.copy()
    for length in range(2, order + 1):
        places = (np.flatnonzero((ngram_at[:-1] >= 0) & (text[1:] != words - 1)) + 1).astype(np.uint32)
        keys = ngram_at[places - 1].astype(np.int64) * words + text[places]
        places = places[np.argsort(keys, kind="stable")]
        keys.sort()
        firsts, count, occasions, mean = _tally(keys, places, surprise)
        del keys
        ends = places[firsts]
        followers.append(np.bincount(ngram_at[ends - 1] - starts[-2], minlength=starts[-1] - starts[-2]))
        while np.count_nonzero(kept := count >= least) > _MOST_NGRAMS // (order - 1):
            least += 1  # never lowered again, so that an n-gram's history and suffix are kept with it
        ends = ends[kept]
        links = ngram_at[ends - 1], ngram_at[ends], text[ends - (length - 1)], text[ends]
        columns.append((*links, count[kept], occasions[kept], mean[kept]))
        ngram_at.fill(NONE)
        numbered = np.where(kept, np.cumsum(kept, dtype=np.int32) + (starts[-1] - 1), NONE)
        ngram_at[places] = np.repeat(numbered, np.diff(firsts, append=len(places)))
        starts.append(starts[-1] + len(ends))
    followers.append(np.zeros(starts[-1] - starts[-2], np.intp))
    joined = (np.concatenate(column) for column in zip(*columns, strict=True))
    return Evidence(starts, *joined, np.concatenate(followers).astype(np.float32))  # type: ignore[call-arg]


def _tally(
    keys: NDArray[np.integer], places: NDArray[np.uint32], surprise: Floats
) -> tuple[NDArray[np.intp], Floats, Floats, Floats]:
    """Of each run of equal keys, in which the places ascend: where it starts, its length, occasions and surprise."""
    new = np.ones(len(keys), np.bool_)
    new[1:] = keys[1:] != keys[:-1]
    firsts = np.flatnonzero(new)
    count = np.diff(firsts, append=len(keys)).astype(np.float32)
    new[1:] |= np.diff(places) > _ONE_OCCASION
    occasions = np.add.reduceat(new, firsts, dtype=np.float32)
    return firsts, count, occasions, np.divide(np.add.reduceat(surprise[places], firsts), count, dtype=np.float32)
