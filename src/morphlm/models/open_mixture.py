"""A mixture with an open component, which makes it a distribution over all strings."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from morphlm.models._mixing import Rule, interpolate
from morphlm.models.backend import UNKNOWN, Backend, Ngram, next_seed
from morphlm.models.backoff import BackoffBackend
from morphlm.models.mixture import MixtureBackend, NgramsAt
from morphlm.models.union import Union

_MOST_DRAWS = 1000


def mixture_of(names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> MixtureBackend:
    kind = OpenMixture if any(component.is_open for component in components) else MixtureBackend
    return kind(names, components, weights)


class OpenMixture(MixtureBackend):
    """An open part scores every word. A closed one scores its own, and its P(<unk> | h) goes to the words that no part
    knows, by Q: how the open parts spell those where there is no history.
    """

    is_open = True

    def __init__(self, names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> None:
        super().__init__(names, components, weights)
        self._open = [part for part in self._parts if part.is_open]
        self._rule_by_union: tuple[Union | None, Rule] = None, self._rule_for_known

    def _for_unseen(
        self, log10: NDArray[np.float32], places: list[int], ngrams_at: NgramsAt
    ) -> tuple[Rule, list[float]]:
        if all(self._are_open):
            return self._rule_for_known, []
        ngrams = ngrams_at(places)
        for number, part in enumerate(self._parts):
            if not (part.is_open or isinstance(part, BackoffBackend)):  # whose score of an unseen word is ν already
                log10[number, places] = part.novelty([ngram[:-1] for ngram in ngrams])
        return self._rule_for_known, self._q([ngram[-1] for ngram in ngrams]).tolist()

    def _q(self, words: Sequence[bytes]) -> NDArray[np.float32]:
        union, (known_for, rule) = self._listed(), self._rule_by_union
        if known_for is not union:
            outside = [part.novelty([()], union.lacking(part))[0] if part.is_open else 0 for part in self._parts]
            self._rule_by_union = union, (rule := Rule(self._shares, self._are_open, outside=outside))
        alone = np.zeros((len(self._parts), len(words)), np.float32)
        for number, part in enumerate(self._parts):
            if part.is_open:
                alone[number] = part.score_joined(words, [1] * len(words)).log10
        return rule.spelling(alone)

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
        union, log10 = self._distributions_of(histories)
        for rows, part in zip(log10, self._parts, strict=True):
            if part.is_open and (lacking := union.lacking(part)):
                places = [union.numbers[word] for word in lacking]
                for row, history in zip(rows, histories, strict=True):
                    row[places] = part.score_ngrams([(*history[-self.order :], word) for word in lacking]).log10
                rows[:, union.numbers[UNKNOWN]] = part.novelty(histories, lacking)
        return union.words, interpolate(log10, self._shares)

    def _draw_by(self, part: Backend, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        drawn = part.draw(histories, seeds)
        for place, word in enumerate(drawn):
            if word == UNKNOWN:
                rng = np.random.default_rng(next_seed(seeds[place]))
                drawn[place] = self._made_up_for(part, histories[place], rng) or UNKNOWN
        return drawn

    def draw_unseen(self, history: Ngram, seed: int) -> bytes | None:
        rng, chances = np.random.default_rng(seed), np.array(self._shares) * 10.0 ** self._novelties([history])[:, 0]
        return self._made_up_for(self._parts[rng.choice(len(chances), p=chances / chances.sum())], history, rng)

    def _made_up_for(self, part: Backend, history: Ngram, rng: np.random.Generator) -> bytes | None:
        """A word that no part knows."""
        if not part.is_open:
            part, history = self._open[rng.integers(len(self._open))], ()
        for _ in range(_MOST_DRAWS):
            if (word := part.draw_unseen(history, int(rng.integers(1 << 63)))) is None or not self.knows(word):
                return word
        return None
