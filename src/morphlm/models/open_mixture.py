"""A mixture with an open component, which makes it a distribution over all strings."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from morphlm.models.backend import UNKNOWN, Backend, Ngram, TokenScores
from morphlm.models.mixture import MixtureBackend, flattened, interpolate
from morphlm.models.union import Union

_MOST_DRAWS = 1000


def mixture_of(names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> MixtureBackend:
    kind = OpenMixture if any(component.is_open for component in components) else MixtureBackend
    return kind(names, components, weights)


class OpenMixture(MixtureBackend):
    """An open part scores every word. A closed one scores its own, and its P(<unk> | h) goes to the words that no part
    knows, by Q: how the open parts spell those where there is no history.

    The parts are the components, with any mixture among them taken apart.
    """

    is_open = True

    def __init__(self, names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> None:
        super().__init__(names, components, weights)
        groups = [list(flattened(component)) for component in components]
        self._parts = [part for group in groups for part, _ in group]
        self._within = [np.array([share for _, share in group]) for group in groups]
        self._shares = np.concatenate([w * within for w, within in zip(self.weights, self._within, strict=True)])
        self._open = [part for part in self._parts if part.is_open]
        self._outside: tuple[Union | None, NDArray[np.float32]] = None, np.empty(0, np.float32)

    def _rows(self, score: Callable[[Backend], TokenScores], ngram_at: Callable[[int], Ngram]) -> TokenScores:
        parts = [score(part) for part in self._parts]
        log10, unseen = np.array([part.log10 for part in parts]), np.all([part.oov for part in parts], 0)
        if len(self._open) < len(parts):
            ngrams = [ngram_at(place) for place in np.flatnonzero(unseen).tolist()]
            spelt = self._q([ngram[-1] for ngram in ngrams]) if ngrams else 0
            for row, part, scores in zip(log10, self._parts, parts, strict=True):
                if not part.is_open:
                    row[scores.oov] = -np.inf
                    row[unseen] = part.novelty([ngram[:-1] for ngram in ngrams]) + spelt if ngrams else 0
        if len(parts) > len(self.components):
            groups = np.split(log10, np.cumsum([len(within) for within in self._within[:-1]]))
            log10 = np.array(list(map(interpolate, groups, self._within)))
        return TokenScores(log10, unseen, parts[0].ends)

    def _q(self, words: Sequence[bytes]) -> NDArray[np.float32]:
        union, (known_for, outside) = self._listed(), self._outside
        if known_for is not union:
            outside = np.array([part.novelty([()], union.lacking(part)) for part in self._open])
            self._outside = union, outside
        spelt = np.array([part.score_joined(words, [1] * len(words)).log10 for part in self._open])
        return interpolate(spelt - outside, np.full(len(spelt), 1 / len(spelt)))

    def _listed(self) -> Union:
        """The words of a part that cannot list them count as unseen in Q and ν, so the sum is then below 1."""
        return self._union_of([part for part in self._parts if part.listable])

    def novelty(self, histories: Sequence[Ngram], besides: Ngram = ()) -> NDArray[np.float32]:
        return interpolate(self._novelties(histories, besides), self._shares)

    def _novelties(self, histories: Sequence[Ngram], besides: Ngram = ()) -> NDArray[np.float32]:
        union = self._listed()
        others = [word for word in besides if word and word not in union.numbers]
        left = cache(lambda: np.log10(max(1 - (10.0 ** self._q(others)).sum(), 1e-9)) if others else 0)

        def of(part: Backend) -> NDArray[np.float32]:
            if part.is_open:
                return part.novelty(histories, union.lacking(part) + others if others else union.lacking(part))
            return np.asarray(part.novelty(histories) + left(), np.float32)

        return np.array(list(map(of, self._parts)))

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        union, log10 = self._distributions_of(self._parts, histories)
        for rows, part in zip(log10, self._parts, strict=True):
            if part.is_open and (lacking := union.lacking(part)):
                places = [union.numbers[word] for word in lacking]
                for row, history in zip(rows, histories, strict=True):
                    row[places] = part.score_ngrams([(*history[-self.order :], word) for word in lacking]).log10
                rows[:, union.numbers[UNKNOWN]] = part.novelty(histories, lacking)
        return union.words, interpolate(log10, self._shares)

    def draw_unseen(self, history: Ngram, seed: int) -> bytes | None:
        rng, chances = np.random.default_rng(seed), self._shares * 10.0 ** self._novelties([history])[:, 0]
        part = self._parts[rng.choice(len(chances), p=chances / chances.sum())]
        if not part.is_open:
            part, history = self._open[rng.integers(len(self._open))], ()
        for _ in range(_MOST_DRAWS):
            if (word := part.draw_unseen(history, int(rng.integers(1 << 63)))) is None or not self.knows(word):
                return word
        return None
