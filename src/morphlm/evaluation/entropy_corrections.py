"""The two corrections that turn cross-entropy into a measure of good text. Costs are in log10.

Cross-entropy alone lets one odd string condemn a text, and rewards text that is predictable because it says nothing.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphlm.evaluation.whitespace_strings import Strings

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Scored:
    """Some texts, string by string."""

    texts: int
    strings: Strings
    text: NDArray[np.intp]  # that each string is in
    costs: Floats  # a row for each model
    tokens: Floats
    unknown: NDArray[np.bool_]  # whether some model lacks one of its tokens

    def total(self, values: NDArray[np.generic]) -> Floats:
        return np.bincount(self.text, values, self.texts).astype(np.float64)

    def entropy(self, costs: Floats, tokens: Floats) -> Floats:
        """Of each text, under the first model less that under any second. NaN for a text with no strings."""
        first, *second = map(self.total, costs)
        with np.errstate(invalid="ignore"):
            return (first - sum(second)) / self.total(tokens)


@dataclass(frozen=True)
class Corrections:
    """`benchmarks/filtering.py constants` shows what each does to validation text."""

    ceiling: float = 15  # the most that a string may cost
    spared_every: int = 10  # words, for which one more odd string is left out
    ruler: int = 8  # characters, from which a string without letters is odd however cheap
    rubbish: float = 5  # the cross-entropy of a text that is all filler
    free_filler: float = 0.25  # the share that costs nothing
    all_filler: float = 0.6  # the share from which a text is rubbish
    fewest_words: int = 3
    missing_word: float = 0.5  # how far towards rubbish the first missing word moves a text
    phrase: int = 4  # words, which are a repeat if they came in this order before
    recent: int = 1000  # words, within which they must have come
    word_length: int = 4  # digits or marks that weigh as much as a word

    def entropy(self, scored: Scored) -> Floats:
        worst = scored.costs.max(axis=0)
        kept = ~self._spared(scored, worst)
        # A string that is charged only a part of its cost stands for only that part of its tokens.
        part = self.ceiling / np.maximum(worst, self.ceiling)
        tokens = np.maximum(scored.tokens * part, np.minimum(scored.tokens, 1))
        entropy = scored.entropy(np.minimum(scored.costs, self.ceiling) * kept, tokens * kept)
        return entropy + self._emptiness(scored, kept) * np.maximum(self.rubbish - entropy, 0)

    def _spared(self, scored: Scored, worst: Floats) -> NDArray[np.bool_]:
        """The costliest few of each text's odd strings: rulers, and notation that is unknown or costs too much."""
        strings = scored.strings
        is_ruler = (strings.letters == 0) & (strings.characters >= self.ruler)
        odd = np.flatnonzero(is_ruler | (strings.is_notation & (scored.unknown | (worst > self.ceiling))))
        odd = odd[np.lexsort((-worst[odd], scored.text[odd]))]
        text = scored.text[odd]
        rank = np.arange(len(odd)) - np.searchsorted(text, text)
        spared = np.zeros(len(worst), np.bool_)
        spared[odd] = rank <= scored.total(strings.is_word)[text] // self.spared_every
        return spared

    def _emptiness(self, scored: Scored, kept: NDArray[np.bool_]) -> Floats:
        """From 0 for running text to 1 for a text that is mostly filler, or has no words."""
        strings = scored.strings
        is_word = strings.is_word & kept
        words = np.flatnonzero(is_word)
        text, spelling = scored.text[words], strings.spelling[words].astype(np.uint64)
        new = np.bincount(text, ~self._repeats(text, spelling), scored.texts)
        weights = np.where(strings.letters > 0, 1, strings.characters / self.word_length)
        filler = 1 - new / np.maximum(scored.total(weights * kept), 1)
        by_filler = (filler - self.free_filler) / (self.all_filler - self.free_filler)
        missing = np.maximum(self.fewest_words - _different(text, spelling, scored.texts), 0)
        return np.clip(np.maximum(by_filler, 1 - (1 - self.missing_word) ** missing), 0, 1)

    def _repeats(self, text: NDArray[np.intp], spelling: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Which words are in a phrase that their text has said already."""
        count = max(len(text) - self.phrase + 1, 0)
        phrases = text[:count].astype(np.uint64)
        for place in range(self.phrase):
            phrases = phrases * np.uint64(0x9E3779B97F4A7C15) + spelling[place : place + count]
        order = np.argsort(phrases, kind="stable")
        again = order[1:][(np.diff(phrases[order]) == 0) & (np.diff(order) <= self.recent)]
        again = again[text[again] == text[again + self.phrase - 1]]
        repeats = np.zeros(len(text), np.bool_)
        repeats[again[:, None] + np.arange(self.phrase)] = True
        return repeats


def _different(text: NDArray[np.intp], spelling: NDArray[np.uint64], texts: int) -> NDArray[np.intp]:
    """How many different words each text has."""
    pairs = np.sort(text << 32 | spelling.astype(np.int64))
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=texts)
