"""The pairs of words that end histories often enough to have a vector of their own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphlm.text.corpus import Corpus


@dataclass(frozen=True)
class Pairs:
    words: NDArray[np.int64]  # a row for each pair, older word first
    at: NDArray[np.int32]  # for each token, the pair before it, or -1

    @classmethod
    def of(cls, corpus: Corpus, least_count: float, earlier: NDArray[np.int64] | None = None) -> "Pairs":
        """The `earlier` pairs are kept however rare they are. The rows are sorted."""
        begin = len(corpus.words)
        last = np.roll(np.where(corpus.tokens == corpus.end, begin, corpus.tokens), 1)
        keys = np.roll(last, 1).astype(np.int64) * (begin + 1) + last
        keys[last == begin] = -1  # the first word of a sentence has no word before it to pair
        distinct, counts = np.unique(keys, return_counts=True)
        kept = distinct[(counts >= least_count) & (distinct >= 0)]
        if earlier is not None:
            kept = np.union1d(kept, earlier @ [begin + 1, 1])
        rows = np.searchsorted(kept, keys).astype(np.int32)
        rows[np.append(kept, -2)[rows] != keys] = -1
        return cls(np.column_stack(np.divmod(kept, begin + 1)), rows)
