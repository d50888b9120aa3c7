from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class WordTree:
    """src/core/search/word_tree.h. Each path goes with a row, which has every word's probability."""

    def __init__(self, cuts: Sequence[Sequence[int]], symbols: int) -> None: ...
    def branches(self, rows: Sequence[NDArray[np.float32]], paths: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """A column for each symbol, and a last one for the words that end."""
