"""Linear interpolation of models: P = Σ λ_i P_i, over the union of their vocabularies."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.models.backend import Backend, Ngram, TokenScores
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
            raise ModelError(f"{units}: scores of different units cannot be mixed or compared")
        if own.pieces != chosen.pieces:
            raise ModelError(f"{leader} and {name} have different units: the pieces of two SentencePiece models")
        if not own.can_follow(chosen):
            raise ModelError(f"{leader} and {name} were trained with different text settings")
    return chosen


def without_guesses(log10: NDArray[np.float32], oov: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Both have a row per model. A word that some know gets nothing from the others, which have no mass left for it."""
    return np.where(oov & ~oov.all(0), np.float32(-np.inf), log10)


def interpolate(log10: NDArray[np.float32], weights: NDArray[np.float64]) -> NDArray[np.float32]:
    """`log10` has a row per model."""
    peak = np.nan_to_num(log10.max(0), neginf=0)
    with np.errstate(divide="ignore"):
        return np.asarray(peak + np.log10(weights @ 10.0 ** (log10 - peak).astype(np.float64)), np.float32)


class MixtureBackend(Backend):
    """Each component spreads its mass over its own words, so the sum is 1 even if vocabularies differ.

    A word is out of vocabulary only if no component knows it. A mixture of mixtures scores as the flat one does.
    """

    def __init__(self, names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> None:
        self._names, self.components = names, components
        self.weights = np.array(weights) / sum(weights)
        self.order = max(component.order for component in components)
        self.settings = shared_settings(names, components)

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

    def _combine(self, parts: Sequence[TokenScores]) -> TokenScores:
        oov = np.array([part.oov for part in parts])
        log10, unseen = without_guesses(np.array([part.log10 for part in parts]), oov), np.asarray(oov.all(0))
        if unseen.any():
            log10[:, unseen] += self._unseen_log10
        return TokenScores(interpolate(log10, self.weights), unseen, parts[0].ends)

    def knows(self, word: bytes) -> bool:
        return any(component.knows(word) for component in self.components)

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        return self._combine([component.score_sentences(sentences, bos, eos) for component in self.components])

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        return self._combine([component.score_ngrams(ngrams) for component in self.components])

    @property
    def vocabulary(self) -> list[bytes]:
        """Not cached, as a served component may be replaced."""
        return self.read_vocabulary()

    def distribution(self, context: Ngram) -> NDArray[np.float32]:
        return self.distribution_with_words(context)[1]

    def distribution_with_words(self, context: Ngram) -> tuple[list[bytes], NDArray[np.float32]]:
        parts = [component.distribution_with_words(context) for component in self.components]
        union = list(dict.fromkeys(word for words, _ in parts for word in words))
        numbers = {word: number for number, word in enumerate(union)}
        log10 = np.full((len(parts), len(union)), -np.inf, np.float32)
        for row, (words, scores) in zip(log10, parts, strict=True):
            row[[numbers[word] for word in words]] = scores
        return union, interpolate(log10, self.weights)

    def read_vocabulary(self) -> list[bytes]:
        return list(dict.fromkeys(word for component in self.components for word in component.vocabulary))

    def info(self) -> dict[str, Any]:
        sizes = {"order": self.order, "vocabulary_size": len(self.vocabulary)}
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
