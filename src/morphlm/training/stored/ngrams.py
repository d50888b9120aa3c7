"""Tables of counts, taken out of their hash table so that they can be renumbered and joined."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.models import _core
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import NGRAM
from morphlm.training.counts.table import CountsTable

Places = NDArray[np.int64]
Numbers = NDArray[Any]

_LEAST_GAMMA = 2.0**-31  # which keeps α / γ within what a table holds; a product of many tables could be less


@dataclass(frozen=True)
class Level:
    """The n-grams of one length, with the α and γ of src/core/neural/counts.h."""

    suffix: Places  # among the n-grams that are a word shorter
    oldest: Places
    alpha: Numbers
    gamma: Numbers


NO_NGRAMS = Level(*np.empty((4, 0), np.int64))


@dataclass(frozen=True)
class Ngrams:
    gamma: Numbers  # after each word, and after `<s>`
    levels: list[Level]  # from length 2

    @classmethod
    def of_model(cls, model: ClblBackend) -> "Ngrams | None":
        """None if it has no counts."""
        words = int(model.shape["words"]) + 1
        if model.core.has("ngram_weights"):
            return cls.of_weights(model.core.section("ngram_weights"), words)
        return cls.of(model.core.section("ngrams"), words) if model.core.has("ngrams") else None

    @classmethod
    def of_weights(cls, section: memoryview | NDArray[np.uint8], words: int) -> "Ngrams":
        """Of the table of src/core/neural/count_table.h."""
        return cls.of(_core.count_slots(section, words), words)

    @classmethod
    def of(cls, section: bytes | memoryview | NDArray[np.uint8], words: int) -> "Ngrams":
        """Of the slots of src/core/backoff/ngram_table.h. `words` includes `<s>`."""
        slots = np.frombuffer(section, NGRAM)
        nodes, left = np.arange(words), np.flatnonzero(slots["suffix"] < len(slots))
        levels: list[Level] = []
        while True:
            place = np.full(len(slots), -1)
            place[nodes] = np.arange(len(nodes))
            suffix = place[slots["suffix"][left]]
            nodes, left = left[suffix >= 0], left[suffix < 0]
            if not len(nodes):
                return cls(slots["gamma"][:words].copy(), levels)
            found = slots[nodes]
            levels.append(Level(suffix[suffix >= 0], found["oldest"].astype(np.int64), found["alpha"], found["gamma"]))

    def renumbered(self, numbers: Places) -> "Ngrams":
        """`numbers` has the new number of each word, `<s>` included."""
        gamma = np.ones(numbers.max() + 1, np.float32)
        gamma[numbers] = self.gamma
        levels = [replace(level, oldest=numbers[level.oldest]) for level in self.levels]
        levels[:1] = [replace(level, suffix=numbers[level.suffix]) for level in levels[:1]]
        return Ngrams(gamma, levels)

    def weakened(self, trust: NDArray[np.floating]) -> "Ngrams":
        """After each history, the counts weigh less against the order below, by the product of its words' `trust`."""
        scale, gamma, levels = trust, self.gamma, []
        total = gamma + scale * (1 - gamma)
        first = gamma / total
        for level, history in zip(self.levels, self.histories(), strict=True):
            alpha = level.alpha * (scale / total)[history]
            scale = scale[level.suffix] * trust[level.oldest]
            total = level.gamma + scale * (1 - level.gamma)
            levels.append(replace(level, alpha=alpha, gamma=level.gamma / total))
        return Ngrams(first, levels)

    def under(self, upper: "Ngrams") -> "Ngrams":
        """One table in which, after each history, `upper` takes its share first and these have what it leaves."""
        words = len(self.gamma)
        places = [np.arange(words)] * 2  # of each table's shorter n-grams, among the joined ones
        stacked = []  # with a row of α and of γ for each table
        for both in zip_longest(self.levels, upper.levels, fillvalue=NO_NGRAMS):
            keys = [place[level.suffix] * words + level.oldest for place, level in zip(places, both, strict=True)]
            joined, inverse = np.unique(np.concatenate(keys), return_inverse=True)
            places = np.split(inverse, [len(keys[0])])
            alpha, gamma = np.zeros((2, len(joined)), np.float32), np.ones((2, len(joined)), np.float32)
            for row, (place, level) in enumerate(zip(places, both, strict=True)):
                alpha[row, place], gamma[row, place] = level.alpha, level.gamma
            stacked.append(Level(joined // words, joined % words, alpha, gamma))
        left, levels = upper.gamma, []
        for level, history in zip(stacked, Ngrams(left, stacked).histories(), strict=True):
            alpha = level.alpha[1] + left[history] * level.alpha[0]
            levels.append(replace(level, alpha=alpha, gamma=level.gamma.prod(0)))
            left = level.gamma[1]
        return Ngrams(self.gamma * upper.gamma, levels)

    def histories(self) -> Iterator[Places]:
        """For each level, the place of each n-gram without its last word."""
        if not self.levels:
            return
        words, history = len(self.gamma), self.levels[0].oldest
        yield history
        for shorter, level in pairwise(self.levels):
            keys = shorter.suffix * words + shorter.oldest
            order = np.argsort(keys)
            history = order[np.searchsorted(keys[order], history[level.suffix] * words + level.oldest)]
            yield history

    def table(self) -> CountsTable:
        words, count = len(self.gamma), sum(len(level.oldest) for level in self.levels)
        history, last = np.empty((2, count), np.uint32)
        g = np.empty(count, np.float32)
        shorter, start, last_words, gamma = 0, 0, np.arange(words), self.gamma
        for level, places in zip(self.levels, self.histories(), strict=True):
            span, last_words = slice(start, start + len(places)), last_words[level.suffix]
            history[span], last[span] = shorter + places, last_words
            g[span] = level.alpha / np.maximum(gamma[places], _LEAST_GAMMA)
            shorter, start, gamma = words + start, span.stop, level.gamma
        return CountsTable.of(history, last, g, words)
