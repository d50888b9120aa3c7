"""The neural model: a .mlm file, scored by the core."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.models import _core
from morphlm.models._engines import Engine, NeuralEngine
from morphlm.models.backend import Backend, Ngram, TokenScores, joined
from morphlm.models.clbl_file import SHAPE
from morphlm.models.speller import Spellings
from morphlm.text.files import StrPath
from morphlm.text.settings import TextSettings

_HISTORIES_AT_ONCE = 4096


class ClblBackend(Backend):
    def __init__(self, path: StrPath, cache: _core.Cache | None = None, normalise: bool = True) -> None:
        self._path = path
        try:
            self.core = _core.CoreModel(os.fsencode(path), cache or _core.Cache(), normalise)
            metadata = json.loads(bytes(self.core.section("metadata")))
            text, self.dim = metadata["text"], int(metadata["dim"])
            self._kind, self._training = metadata["kind"], metadata["training"]
            self._recipe, self._ngrams = dict(metadata.get("recipe", {})), int(metadata.get("ngrams", 0))
        except RuntimeError as error:
            raise ModelError(str(error)) from None
        except (ValueError, KeyError, TypeError):
            raise self.damaged("its description is unreadable") from None
        try:
            self.settings = TextSettings.from_stored(text)
        except ValueError as error:
            raise ModelError(f"{path}: {error}") from None
        self.shape = np.frombuffer(self.core.section("shape"), SHAPE)[0]
        self.order = int(self.shape["order"])
        self.is_open = self.core.has("speller")
        if not normalise and not self.shape["self_normalised"]:
            raise ModelError(f"{path}: its normalisers cannot be skipped, as it was trained without --self-normalise")

    @property
    def units(self) -> str:
        noticed = self._training.get("unit") if isinstance(self._training, dict) else None
        return str(noticed) if self.settings.units == "words" and noticed else self.settings.units

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        return TokenScores(*self.core.score_sentences(sentences, bos, eos))

    def totals(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> NDArray[np.float64]:
        return self.core.totals(sentences, bos, eos)

    def score_batch(self, sentences: Iterable[str | bytes], bos: bool, eos: bool) -> NDArray[np.float64]:
        return self.core.totals(self.prepare_all(sentences) if self.settings else sentences, bos, eos)

    def full_scores(self, sentence: bytes, bos: bool, eos: bool) -> Iterator[tuple[float, int, bool]]:
        yield from self.core.full_scores(sentence, bos, eos)

    def engine(self) -> Engine:
        return NeuralEngine(self, self.core)

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        return self.score_joined(*joined(ngrams))

    def score_joined(self, words: Sequence[bytes], lengths: Sequence[int]) -> TokenScores:
        return TokenScores(*self.core.score_ngrams(words, lengths))

    def knows(self, word: bytes) -> bool:
        return self.core.knows(word)

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        return self.vocabulary, self.core.distributions(*joined(histories))

    def score_likeliest(
        self, history: Ngram, words: Sequence[bytes], numbers: NDArray[np.uint32], k: int
    ) -> NDArray[np.float32]:
        return self.core.likeliest(history, numbers, min(k, len(numbers)))

    def novelty(self, histories: Sequence[Ngram], besides: Ngram = ()) -> NDArray[np.float32]:
        log10 = self.core.novelty(*joined(histories))
        for start in range(0, len(histories) if self.is_open and besides else 0, _HISTORIES_AT_ONCE):
            part = slice(start, start + _HISTORIES_AT_ONCE)
            taken = self.spellings.share_of(besides, self.describe(histories[part])[:, :-1])
            log10[part] += np.log10(np.maximum(1 - taken, 1e-9))
        return log10

    def draw(self, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        drawn = [self.vocabulary[number] for number in self.core.draw(*joined(histories), seeds)]
        return self.spelt_out(drawn, histories, seeds)

    def draw_unseen(self, history: Ngram, seed: int) -> bytes | None:
        return self.spellings.draw(self.describe([history])[:, :-1], seed) if self.is_open else None

    def describe(self, histories: Sequence[Ngram]) -> NDArray[np.float32]:
        """A row for each: p, and then ln of the share that the counts leave to the network."""
        return np.delete(self.core.describe(*joined(histories)), np.s_[self.dim : -1], 1)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.core, self.rows("ending_vectors"))

    def read_vocabulary(self) -> list[bytes]:
        words = bytes(self.core.section("words")).split(b"\n")
        if len(words) != self.shape["words"]:
            raise self.damaged("it lists the wrong number of words")
        return words

    def damaged(self, reason: str) -> ModelError:
        return ModelError(f"{self._path}: is damaged: {reason}. Copy or train it again.")

    def info(self) -> dict[str, Any]:
        return {
            "kind": self._kind,
            "order": self.order,
            "vocabulary_size": int(self.shape["words"]),
            "open_vocabulary": self.is_open,
            "dim": self.dim,
            "network": "deep" if self._recipe.get("hidden") else "linear",
            "ngrams": self._ngrams,
            "classes": int(self.shape["classes"]),
            "factors": int(self.shape["factors"]),
            "self_normalised": bool(self.shape["self_normalised"]),
            "bytes": len(self.core.contents()),
            "text": self.settings.summary(),
            "training": self._training,
        } | ({"recipe": self._recipe} if self._recipe else {})

    @property
    def counts(self) -> NDArray[np.uint32]:
        """How often each word of `vocabulary` occurred in training."""
        return np.frombuffer(self.core.section("counts"), np.uint32)

    def rows(self, table: str, rows: Sequence[int] | slice = slice(None)) -> NDArray[np.float32]:
        """Rows of a stored matrix, as the numbers that they stand for."""
        values = np.frombuffer(self.core.section(table), np.int8).reshape(-1, self.shape["width"])
        scales = np.frombuffer(self.core.section(f"{table}.scales"), np.float32)
        return np.asarray(values[rows, : self.dim] * scales[rows, None])

    def vector(self, word: bytes, side: Literal["context", "output"]) -> NDArray[np.float32] | None:
        """q̃ or r̃ of a word. An unseen word's is composed from its known factors, and is None if it has none."""
        if (number := self._numbers.get(word)) is not None:
            return np.asarray(self.rows(f"{side}_vectors", [number])[0])
        factors, weight = self.core.factors(word)
        composed = np.asarray(self.rows(f"{side}_factors", factors).sum(0) * np.float32(weight))
        return composed if composed.any() else None

    @cached_property
    def _numbers(self) -> dict[bytes, int]:
        return {word: number for number, word in enumerate(self.vocabulary)}
