"""Linear interpolation of models. src/core/engine/mixture_rule.h puts the parts' scores together."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.models._mixing import Rule, interpolate, unseen_in
from morphlm.models.backend import Backend, Ngram, TokenScores, joined, next_seed
from morphlm.models.respelt import respelt
from morphlm.models.union import Union
from morphlm.text.sentences import decode
from morphlm.text.settings import TextSettings

NgramsAt = Callable[[list[int]], list[Ngram]]
"""The n-grams that end at these places of a batch, which ascend."""


def shared_settings(names: Sequence[str], backends: Sequence[Backend]) -> TextSettings:
    """The text settings under which models see the same tokens.

    A model with no options follows the others, unless it has other units. An older revision follows a newer.
    """
    models = dict(zip(names, backends, strict=True))
    leader = max(models, key=lambda name: models[name].settings.rank)
    chosen = models[leader].settings
    for name, backend in models.items():
        own = backend.settings
        if not own.has_options and (chosen.units == "words" or chosen.could_give(map(decode, backend.vocabulary))):
            continue
        if own.units != chosen.units:
            units = f"{leader} is a model of {chosen.units}, and {name} of {own.units}"
            raise ModelError(f"{units}: scores of different units cannot be mixed")
        if own.pieces != chosen.pieces:
            raise ModelError(f"{leader} and {name} have different units: the pieces of two SentencePiece models")
        if not own.can_follow(chosen):
            raise ModelError(f"{leader} and {name} were trained with different text settings")
    return chosen


class MixtureBackend(Backend):
    """Of closed models. Each spreads its mass over its own words, so the sum is 1 even if vocabularies differ.

    A word is out of vocabulary only if no component knows it. The parts are the components, with any mixture among
    them taken apart.
    """

    def __init__(self, names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> None:
        self._names, self.components = names, components
        self.weights = np.array(weights) / sum(weights)
        self.order = max(component.order for component in components)
        self.settings = shared_settings(names, components)
        self._union: Union | None = None
        self._parts = [respelt(part, self.settings) for part, _ in flattened(self)]
        self._shares = [share for _, share in flattened(self)]
        self._are_open = [part.is_open for part in self._parts]
        self._rule_for_known = Rule(self._shares, self._are_open)

    @property
    def listable(self) -> bool:
        return all(component.listable for component in self.components)

    def one_version(self) -> Backend:
        components = [component.one_version() for component in self.components]
        if components == list(self.components):
            return self
        held = type(self)(self._names, components, self.weights.tolist())
        held.settings = self.settings
        return held

    @cached_property
    def _rule(self) -> Rule:
        """It takes the vocabularies, so it waits for the first unseen word."""
        if not self.listable:
            return self._rule_for_known
        vocabularies = [part.vocabulary for part in self._parts]
        size = len(set(chain.from_iterable(vocabularies)))
        return Rule(self._shares, self._are_open, coverage=[len(words) / size for words in vocabularies])

    def _for_unseen(
        self, log10: NDArray[np.float32], places: list[int], ngrams_at: NgramsAt
    ) -> tuple[Rule, list[float]]:
        """The rule for a batch with unseen words at `places`, and their Q. It may change the parts' scores of them."""
        return self._rule, []

    def _mixed(self, answers: list[TokenScores], ngrams_at: NgramsAt) -> tuple[TokenScores, NDArray[np.float32]]:
        """From each part's own scores: the mixture's, and a row of P_i for each part."""
        log10 = np.array([answer.log10 for answer in answers], np.float32)
        oov = np.array([answer.oov for answer in answers], np.bool_)
        places = unseen_in(oov)
        rule, spellings = self._for_unseen(log10, places, ngrams_at) if places else (self._rule_for_known, [])
        return TokenScores(*rule.mix(log10, oov, spellings), answers[0].ends), log10

    def _sentences(self, sentences: Sequence[bytes], bos: bool, eos: bool) -> tuple[TokenScores, NDArray[np.float32]]:
        answers = [part.score_sentences(sentences, bos, eos) for part in self._parts]

        def ngrams_at(places: list[int]) -> list[Ngram]:
            ends, start, end = answers[0].ends.tolist(), 0, 0
            ngrams: list[Ngram] = []
            for place in places:
                if place >= end:
                    number = bisect_right(ends, place)
                    start, end = ends[number - 1] if number else 0, ends[number]
                    tokens = (b"<s>",) * bos + (*sentences[number].split(), b"</s>")
                stop = place - start + bos + 1
                ngrams.append(tokens[max(stop - self.order, 0) : stop])
            return ngrams

        return self._mixed(answers, ngrams_at)

    def by_component(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        """`score_sentences` before the weights: `log10` has a row per component."""
        scores, rows = self._sentences(sentences, bos, eos)
        within = [[share for _, share in flattened(component)] for component in self.components]
        groups = np.split(rows, np.cumsum([len(shares) for shares in within[:-1]], dtype=np.intp))
        return scores._replace(log10=np.array(list(map(interpolate, groups, within))))

    def knows(self, word: bytes) -> bool:
        return any(part.knows(word) for part in self._parts)

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        return self._sentences(sentences, bos, eos)[0]

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        return self.score_joined(*joined(ngrams))

    def score_joined(self, words: Sequence[bytes], lengths: Sequence[int]) -> TokenScores:
        def ngrams_at(places: list[int]) -> list[Ngram]:
            starts = list(accumulate(lengths, initial=0))
            return [words[starts[place] : starts[place + 1]] for place in places]

        return self._mixed([part.score_joined(words, lengths) for part in self._parts], ngrams_at)[0]

    @property
    def vocabulary(self) -> list[bytes]:
        """Not cached here, as a served component may be replaced."""
        return self.read_vocabulary()

    def read_vocabulary(self) -> list[bytes]:
        return self._union_of(self._parts).words

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        union, log10 = self._distributions_of(histories)
        return union.words, interpolate(log10, self._shares)

    def draw(self, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        """A part is chosen by its weight, and draws the word."""
        seeds = list(map(next_seed, seeds))  # a caller's may be small numbers
        chosen = np.cumsum(self._shares)[:-1].searchsorted(np.array(seeds, np.float64) / 2.0**64, "right")
        drawn: dict[int, bytes] = {}
        for number in np.unique(chosen).tolist():
            places = np.flatnonzero(chosen == number).tolist()
            part = self._parts[number]
            words = self._draw_by(part, [histories[i] for i in places], [next_seed(seeds[i]) for i in places])
            drawn.update(zip(places, words, strict=True))
        return [drawn[place] for place in range(len(seeds))]

    def _draw_by(self, part: Backend, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        return part.draw(histories, seeds)

    def _distributions_of(self, histories: Sequence[Ngram]) -> tuple[Union, NDArray[np.float32]]:
        """Each part's, over the words of all."""
        answers = [part.distributions(histories) for part in self._parts]
        union = self._union_of(self._parts, [words for words, _ in answers])
        log10 = np.full((len(answers), len(histories), len(union.words)), -np.inf, np.float32)
        for rows, places, (_, scores) in zip(log10, union.places, answers, strict=True):
            rows[:, places] = scores
        return union, log10

    def _union_of(self, parts: Sequence[Backend], vocabularies: Sequence[list[bytes]] = ()) -> Union:
        vocabularies = vocabularies or [part.vocabulary for part in parts]
        if (union := self._union) is None or not union.is_of(vocabularies):
            union = self._union = Union(parts, vocabularies)
        return union

    def info(self) -> dict[str, Any]:
        sizes = {"order": self.order, "vocabulary_size": len(self.vocabulary), "open_vocabulary": self.is_open}
        weights = dict(zip(self._names, self.weights.tolist(), strict=True))
        return {"kind": "mixture", **sizes, "text": self.settings.summary(), "weights": weights}


def flattened(model: Backend, weight: float = 1.0) -> Iterator[tuple[Backend, float]]:
    """The models in `model` that are not mixtures, each with its share of `weight`."""
    if isinstance(model, MixtureBackend):
        for component, share in zip(model.components, model.weights.tolist(), strict=True):
            yield from flattened(component, weight * share)
    else:
        yield model, weight
