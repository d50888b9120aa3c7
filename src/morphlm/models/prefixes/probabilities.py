"""What a model of words tells a `PieceModel`: its distributions, and how its unseen words are spelt."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from morphlm.models.backend import UNKNOWN, Backend
from morphlm.models.clbl import ClblBackend
from morphlm.models.derived import underlying
from morphlm.models.mixture import flattened
from morphlm.models.prefixes._word_tree import WordTree
from morphlm.text.sentences import decode
from morphlm.text.subword_tokenisers import Tokeniser

History = tuple[bytes, ...]

# log10 for each byte of an unseen word, where there is no speller. A closed model's own score is about that of a word
# seen once, so there it only has to keep long rubbish from being cheap.
_OPEN_BYTE, _CLOSED_BYTE = -0.9, -0.4
_USUAL_END = 0.2
_BYTES_KEPT = 32_000_000


class PrefixProbabilities:
    """Not thread-safe. It keeps the distributions after the latest histories."""

    def __init__(self, backend: Backend) -> None:
        self.words = backend.vocabulary
        self._backend, self._unknown = backend, self.words.index(UNKNOWN)
        self._cost_of_a_byte = _OPEN_BYTE if backend.is_open else _CLOSED_BYTE
        self._rows: dict[History, NDArray[np.float32]] = {}
        self._revision = backend.revision
        spelling = (
            part for part, _ in flattened(underlying(backend)) if isinstance(part, ClblBackend) and part.is_open
        )
        self._speller = next((part.speller for part in spelling), None)

    def rows(self, histories: Sequence[History]) -> list[NDArray[np.float32]]:
        """The probability of every word. Those that are not at hand are made in one batch."""
        if self._revision != self._backend.revision:
            self._revision, self._rows = self._backend.revision, {}
        found = {history: self._rows.pop(history, None) for history in dict.fromkeys(histories)}
        if missing := [history for history, row in found.items() if row is None]:
            log10 = self._backend.distributions(missing)[1]
            log10 *= np.float32(np.log(10))
            found |= zip(missing, np.exp(log10, out=log10), strict=True)
        rows = {history: row for history, row in found.items() if row is not None}
        self._rows |= rows
        kept = max(_BYTES_KEPT // (4 * len(self.words)), 3 * len(rows))
        for oldest in list(self._rows)[:-kept]:
            del self._rows[oldest]
        return [rows[history] for history in histories]

    def novelty(self, row: NDArray[np.float32]) -> float:
        return row.item(self._unknown)

    def among_unseen(self, prefix: bytes) -> float:
        """About what share of the unseen words begins so."""
        if self._speller is not None:
            return math.exp(self._speller.begin(prefix))
        return float(10 ** (self._cost_of_a_byte * len(prefix)))

    def ends_unseen(self, letters: bytes) -> float:
        """Of the unseen words that begin with these letters, about what share has no more."""
        if self._speller is None:
            return _USUAL_END
        [ln_whole], _ = self._speller.spell([letters])
        return min(math.exp(min(ln_whole - self._speller.begin(letters), 0)), 0.99)

    def cut_by(self, tokeniser: Tokeniser) -> WordTree:
        """Of the words, but for those that the tokeniser changes, or lacks a letter of."""
        words = list(map(decode, self.words))
        cuts = tokeniser.cut(words)
        for cut, known, word in zip(cuts, self.words, words, strict=True):
            if known in (UNKNOWN, b"</s>") or not tokeniser.spells(cut, word):
                cut.clear()
        return WordTree(cuts, len(tokeniser.spellings))
