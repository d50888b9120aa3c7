"""How likely the next word is to begin in some way, unseen words included."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from morphlm.models._word_tree import WordTree
from morphlm.models.backend import UNKNOWN, Backend
from morphlm.models.clbl import ClblBackend
from morphlm.models.mixture import flattened

History = tuple[bytes, ...]
Doubles = NDArray[np.float64]

# log10 for each byte of an unseen word, where there is no speller. A closed model's own score is about that of a word
# seen once, so there it only has to keep long rubbish from being cheap.
COST_OF_A_BYTE = {"open": -0.9, "closed": -0.4}
_USUAL_END = 0.2
_BYTES_KEPT = 32_000_000


class Beginnings:
    """Not thread-safe. It keeps the distributions after the latest histories."""

    def __init__(self, backend: Backend) -> None:
        self.words = backend.vocabulary
        self._backend, self._unknown = backend, self.words.index(UNKNOWN)
        self._rows: dict[History, NDArray[np.float32]] = {}
        spelling = (part for part, _ in flattened(backend) if isinstance(part, ClblBackend) and part.is_open)
        self._spellings = next((part.spellings for part in spelling), None)

    def rows(self, histories: Sequence[History]) -> list[NDArray[np.float32]]:
        """The probability of every word. Those that are not at hand are made in one batch."""
        found = {history: self._rows.pop(history, None) for history in dict.fromkeys(histories)}
        if missing := [history for history, row in found.items() if row is None]:
            log10 = self._backend.distributions(missing)[1]
            log10 *= np.float32(np.log(10))
            found |= zip(missing, np.exp(log10, out=log10), strict=True)
        self._rows |= (rows := {history: row for history, row in found.items() if row is not None})
        for oldest in list(self._rows)[: -max(_BYTES_KEPT // (4 * len(self.words)), 3 * len(rows))]:
            del self._rows[oldest]
        return [rows[history] for history in histories]

    def novelty(self, rows: Sequence[NDArray[np.float32]]) -> Doubles:
        return np.array([row[self._unknown] for row in rows], np.float64)

    def among_unseen(self, prefixes: Sequence[bytes]) -> Doubles:
        """About what share of the unseen words begins with each."""
        if self._spellings is not None:
            return self._spellings.beginning_with(prefixes)
        cost = COST_OF_A_BYTE["open" if self._backend.is_open else "closed"]
        return np.asarray(10 ** (cost * np.fromiter(map(len, prefixes), np.float64).clip(max=300)))

    def ends_unseen(self, letters: bytes) -> float:
        """Of the unseen words that begin with these letters, about what share has no more."""
        return _USUAL_END if self._spellings is None else min(self._spellings.ends_after(letters), 0.99)

    def has_word(self, prefix: bytes) -> bool:
        """Whether a word of the vocabulary begins so."""
        return bool(self._by_bytes.masses([self._ones], [list(prefix)])[0])

    def log10(self, histories: Sequence[History], prefixes: Sequence[bytes]) -> Doubles:
        """That after each history the next word begins with its prefix, however that is cut."""
        rows = self.rows(histories)
        known = self._by_bytes.masses(rows, list(map(list, prefixes)))
        return np.asarray(np.log10(known + self.novelty(rows) * self.among_unseen(prefixes) + 1e-300))

    @cached_property
    def _by_bytes(self) -> WordTree:
        return WordTree([[] if word in (UNKNOWN, b"</s>") else list(word) for word in self.words], 256)

    @cached_property
    def _ones(self) -> NDArray[np.float32]:
        return np.ones(len(self.words), np.float32)
