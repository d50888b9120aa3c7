from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

def interpolate(log10: NDArray[np.float32], shares: Iterable[float]) -> NDArray[np.float32]:
    """log10 of the weighted sum, along the first axis."""

def unseen_in(oov: NDArray[np.bool_]) -> list[int]:
    """The places of the words that every part lacks."""

class Rule:
    """Without `coverage`, or in an open mixture `outside`, it is right only for words that some part knows."""

    def __init__(
        self,
        shares: Sequence[float],
        are_open: Sequence[bool],
        coverage: Sequence[float] | None = None,
        outside: Sequence[float] | None = None,
    ) -> None: ...
    def spelling(self, alone: NDArray[np.float32]) -> NDArray[np.float32]:
        """log10 Q of unseen words, from their scores with no history."""

    def mix(
        self, log10: NDArray[np.float32], oov: NDArray[np.bool_], spellings: Sequence[float]
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The mixture's scores and flags. Settles `log10` in place. `spellings` has Q of each unseen word, or none."""
