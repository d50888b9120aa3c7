"""What an open .mlm file says of unseen words, beyond the score of one: the share of many, and a drawn one."""

import math
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from morphlm.models import _core
from morphlm.models.clbl_file import SPELLER_NODE, Floats

_ENDINGS_TRIED, _WORDS_TRIED = 10, 2000


class Spellings:
    """P(w | unseen, h) of src/core/neural/unseen/unseen.h. A history is given by its p, which is 0 if it is empty."""

    def __init__(self, core: _core.CoreModel, ending_vectors: Floats) -> None:
        self._core, self._vectors = core, ending_vectors
        self._biases, self._shares, self._totals = (
            np.frombuffer(core.section(f"ending_{name}"), np.float32) for name in ("biases", "shares", "totals")
        )
        nodes = np.frombuffer(core.section("speller"), SPELLER_NODE)
        self._speller = _core.Speller(nodes, np.frombuffer(core.section("alphabet"), np.uint32), len(self._biases))
        self._last: tuple[Sequence[bytes], NDArray[np.number]] = ((), np.zeros(len(self._biases)))

    def share_of(self, words: Sequence[bytes], p: Floats) -> NDArray[np.float64]:
        """For each history, the probability of these distinct words together. Those of the vocabulary have none."""
        if (last := self._last)[0] is not words:  # a mixture asks about one list again and again
            ln, endings = self._speller.spell(word for word in words if word and not self._core.knows(word))
            last = self._last = words, np.bincount(endings, np.exp(ln - self._totals[endings]), len(self._biases))
        return np.asarray(self._endings(p) @ last[1], np.float64)

    def beginning_with(self, prefix: bytes) -> float:
        """About the probability of all words with this prefix, whatever the history."""
        return math.exp(self._speller.begin(prefix))

    def ends_after(self, letters: bytes) -> float:
        """The share of the words that begin with these letters that have no more."""
        return math.exp(min(self._speller.spell([letters])[0][0] - self._speller.begin(letters), 0))

    def draw(self, p: Floats, seed: int) -> bytes | None:
        """A word for one history, or None if the speller finds none outside the vocabulary."""
        rng, chances = np.random.default_rng(seed), self._endings(p)[0]
        for ending in rng.choice(len(chances), _ENDINGS_TRIED, p=chances).tolist():
            words = (self._speller.draw(ending, int(rng.integers(1 << 63))) for _ in range(_WORDS_TRIED))
            for word in takewhile(lambda word: word is not None, words):
                if word and word != b"<s>" and not self._core.knows(word):
                    return word
        return None

    def _endings(self, p: Floats) -> NDArray[np.float64]:
        logits = np.where(p.any(1, keepdims=True), p @ self._vectors.T + self._biases, self._shares).astype(np.float64)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return np.asarray(odds / odds.sum(1, keepdims=True))
