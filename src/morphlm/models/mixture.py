"""Linear interpolation of models: P = Σ λ_i P_i, over the union of their vocabularies."""

import json
import math
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.models.backend import Backend, Ngram, TokenScores
from morphlm.models.union import Union
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import decode
from morphlm.text.settings import TextSettings

FORMAT, VERSION = "morphlm-mix", 1
MAX_COMPONENTS = 32


def shared_settings(names: Sequence[str], backends: Sequence[Backend]) -> TextSettings:
    """The text settings under which models see the same tokens.

    A model with none follows the others, unless its tokens are not their units. An older revision follows a newer.
    """
    models = dict(zip(names, backends, strict=True))
    leader = max(models, key=lambda name: (bool(models[name].settings), models[name].settings.revision))
    chosen = models[leader].settings
    for name, backend in models.items():
        own = backend.settings
        if not own and (chosen.units == "words" or chosen.could_give(map(decode, backend.vocabulary))):
            continue
        if own.units != chosen.units:
            units = f"{leader} is a model of {chosen.units}, and {name} of {own.units}"
            raise ModelError(f"{units}: scores of different units cannot be mixed")
        if own.pieces != chosen.pieces:
            raise ModelError(f"{leader} and {name} have different units: the pieces of two SentencePiece models")
        if not own.can_follow(chosen):
            raise ModelError(f"{leader} and {name} were trained with different text settings")
    return chosen


def interpolate(log10: NDArray[np.float32], weights: NDArray[np.float64]) -> NDArray[np.float32]:
    """`log10` has a row per model."""
    peak = np.nan_to_num(log10.max(0), neginf=0)
    mixed = np.tensordot(weights, 10.0 ** (log10 - peak).astype(np.float64), 1)
    with np.errstate(divide="ignore"):
        return np.asarray(peak + np.log10(mixed), np.float32)


class MixtureBackend(Backend):
    """Of closed models. Each spreads its mass over its own words, so the sum is 1 even if vocabularies differ.

    A word is out of vocabulary only if no component knows it. A mixture of mixtures scores as the flat one does.
    """

    def __init__(self, names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> None:
        self._names, self.components = names, components
        self.weights = np.array(weights) / sum(weights)
        self.order = max(component.order for component in components)
        self.settings = shared_settings(names, components)
        self._union: Union | None = None

    @property
    def listable(self) -> bool:
        return all(component.listable for component in self.components)

    @cached_property
    def _unseen_log10(self) -> NDArray[np.float32]:
        """What each component's score of an unseen word loses, lest a small model make rubbish likelier than words.

        That score is about 1/N for a text of N tokens, and by Heaps's law N goes with the square of the vocabulary.
        """
        if not self.listable:
            return np.zeros((len(self.components), 1), np.float32)
        vocabularies = [component.vocabulary for component in self.components]
        shares = np.array([[len(words)] for words in vocabularies]) / len(set(chain.from_iterable(vocabularies)))
        return np.asarray(2 * np.log10(shares), np.float32)

    def _rows(self, score: Callable[[Backend], TokenScores], ngram_at: Callable[[int], Ngram]) -> TokenScores:
        """`log10` has a row per component. A word that some know gets nothing from the others: they have none left."""
        parts = [score(component) for component in self.components]
        oov, log10 = np.array([part.oov for part in parts]), np.array([part.log10 for part in parts])
        unseen = np.asarray(oov.all(0))
        log10[oov & ~unseen] = -np.inf
        if unseen.any():
            log10[:, unseen] += self._unseen_log10
        return TokenScores(log10, unseen, parts[0].ends)

    def by_component(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        """`score_sentences` before the weights: `log10` has a row per component."""
        starts: list[int] = []

        @lru_cache(1)
        def tokens(number: int) -> list[bytes]:
            return [b"<s>"] * bos + [*sentences[number].split(), b"</s>"]

        def ngram_at(place: int) -> Ngram:
            if not starts:
                starts.extend(accumulate((len(sentence.split()) + eos for sentence in sentences), initial=0))
            number = bisect_right(starts, place) - 1
            stop = place - starts[number] + bos + 1
            return tokens(number)[max(stop - self.order, 0) : stop]

        return self._rows(lambda component: component.score_sentences(sentences, bos, eos), ngram_at)

    def knows(self, word: bytes) -> bool:
        return any(component.knows(word) for component in self.components)

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        scores = self.by_component(sentences, bos, eos)
        return scores._replace(log10=interpolate(scores.log10, self.weights))

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        scores = self._rows(lambda component: component.score_ngrams(ngrams), ngrams.__getitem__)
        return scores._replace(log10=interpolate(scores.log10, self.weights))

    @property
    def vocabulary(self) -> list[bytes]:
        """Not cached here, as a served component may be replaced."""
        return self.read_vocabulary()

    def read_vocabulary(self) -> list[bytes]:
        return self._union_of([part for part, _ in flattened(self)]).words

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        parts, shares = zip(*flattened(self), strict=True)
        union, log10 = self._distributions_of(parts, histories)
        return union.words, interpolate(log10, np.array(shares))

    def _distributions_of(
        self, parts: Sequence[Backend], histories: Sequence[Ngram]
    ) -> tuple[Union, NDArray[np.float32]]:
        """Each part's, over the words of all."""
        answers = [part.distributions(histories) for part in parts]
        union = self._union_of(parts, [words for words, _ in answers])
        log10 = np.full((len(parts), len(histories), len(union.words)), -np.inf, np.float32)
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


def write_mixture(stream: TextIO, path: StrPath, models: Sequence[str], weights: Sequence[float]) -> None:
    """Files are named relative to `path`, so that a folder of models can be moved whole."""
    folder = Path(path).resolve().parent
    names = [model if "://" in model else os.path.relpath(Path(model).resolve(), folder) for model in models]
    components = [{"model": name, "weight": weight} for name, weight in zip(names, weights, strict=True)]
    print(json.dumps({"format": FORMAT, "version": VERSION, "components": components}, indent=2), file=stream)


def read_mixture(path: StrPath) -> tuple[list[str], list[float]]:
    try:
        stored = json.loads("\n".join(line for _, line in read_lines(path)))
        if stored["version"] > VERSION:
            raise ModelError(f"{path}: has format version {stored['version']}, which needs a later morphlm")
        folder = Path(path).resolve().parent
        names = [os.fspath(entry["model"]) for entry in stored["components"]]
        models = [name if "://" in name else os.path.normpath(folder / name) for name in names]
        weights = [float(entry["weight"]) for entry in stored["components"]]
    except json.JSONDecodeError as error:
        raise ModelError(f"{path}, line {error.lineno}: is not valid JSON: {error.msg}") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise ModelError(f"{path}: expected a version, and components that each have a model and a weight") from None
    if not 0 < len(models) <= MAX_COMPONENTS or not (min(weights) > 0 and sum(weights) < math.inf):
        raise ModelError(f"{path}: expected 1 to {MAX_COMPONENTS} components, each with a weight above 0")
    return models, weights
