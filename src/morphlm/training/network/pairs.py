"""The pairs of words that end histories often enough to have a vector of their own."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from morphlm.text.corpus import CHUNK, Corpus
from morphlm.training.ngrams.counting import NgramCounter

MOST_PAIRS = 1_000_000


@dataclass(frozen=True)
class Pairs:
    words: NDArray[np.int64]  # a row for each pair, older word first
    at: NDArray[np.int32]  # for each token, the pair before it, or -1

    @classmethod
    def of(cls, corpus: Corpus, least_count: float, earlier: NDArray[np.int64] | None = None) -> "Pairs":
        """The `earlier` pairs are kept however rare they are. The rows are sorted."""
        begin = len(corpus.words)
        kept = _frequent(corpus, least_count) if least_count < math.inf else np.empty(0, np.int64)
        if earlier is not None:
            kept = np.union1d(kept, earlier @ [begin + 1, 1])
        words, at = np.divmod(kept, begin + 1), np.empty(len(corpus.tokens), np.int32)
        numbers = csr_array((np.arange(1, len(kept) + 1, dtype=np.int32), words), shape=(begin + 1, begin + 1))
        for start in range(0, len(at), CHUNK):
            before = corpus.tokens.take(np.arange(start - 2, min(start + CHUNK, len(at)) - 1), mode="wrap")
            before[before == corpus.end] = begin  # no pair ends so, and a sentence's first word has none
            at[start : start + CHUNK] = np.ravel(numbers[before[:-1], before[1:]]) - 1
        return cls(np.column_stack(words), at)


def _frequent(corpus: Corpus, least_count: float) -> NDArray[np.int64]:
    counter = NgramCounter(corpus.with_beginnings(corpus.tokens), len(corpus.words) + 1)
    counter.keep(lambda block: np.ones(len(block.count), np.bool_))
    counter.lengthen()
    least = counter.least_count(math.ceil(least_count), MOST_PAIRS)
    pairs = counter.keep(lambda block: (block.count >= least) & (block.last != corpus.end))
    return pairs.history.astype(np.int64) * counter.words + pairs.last
