"""The words of a vocabulary that start with given letters."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class PrefixIndex:
    """The words in the order of their bytes, where those with one prefix lie together."""

    def __init__(self, words: Sequence[bytes]) -> None:
        self.words = words
        order = sorted(range(len(words)), key=words.__getitem__)
        self._sorted, self._numbers = [words[number] for number in order], np.array(order, np.uint32)

    def starting(self, prefix: bytes) -> NDArray[np.uint32]:
        """Their places in `words`."""
        first = bisect_left(self._sorted, prefix)
        last = bisect_left(self._sorted, True, first, key=lambda word: not word.startswith(prefix))
        return self._numbers[first:last]
