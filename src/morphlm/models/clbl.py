"""The neural model: a .mlm file, scored by the core."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from morphlm.engine._language_model import LanguageModel
from morphlm.errors import ModelError
from morphlm.models import _core
from morphlm.models.backend import CoreBackend, Ngram, joined
from morphlm.models.clbl_file import CLASS, CLASSES, NARROW_WIDTH, SHAPE, SPELLER_NODE, TREE_NODE


class ClblBackend(CoreBackend):
    def __init__(self, language_model: LanguageModel, path: str) -> None:
        super().__init__(language_model)
        self._path = path
        self.core = _core.CoreModel(language_model)
        self.shape = np.frombuffer(self.core.section("shape"), SHAPE)[0]
        try:
            metadata = json.loads(bytes(self.core.section("metadata")))
            self.dim, self._kind, self._training = int(metadata["dim"]), metadata["kind"], metadata["training"]
            self._recipe, self._ngrams = dict(metadata.get("recipe", {})), int(metadata.get("ngrams", 0))
        except (ValueError, TypeError):
            raise self.damaged("its description is unreadable") from None

    @property
    def units(self) -> str:
        noticed = self._training.get("unit") if isinstance(self._training, dict) else None
        return str(noticed) if self.settings.units == "words" and noticed else self.settings.units

    def score_likeliest(
        self, history: Ngram, words: Sequence[bytes], numbers: NDArray[np.uint32], k: int
    ) -> NDArray[np.float32]:
        return self.core.likeliest(history, numbers, min(k, len(numbers)))

    def describe(self, histories: Sequence[Ngram]) -> NDArray[np.float32]:
        """A row for each: p, and then ln of the share that the counts leave to the network."""
        return np.delete(self.core.describe(*joined(histories)), np.s_[self.dim : -1], 1)

    def speller_nodes(self) -> NDArray[np.void]:
        """Of an open model."""
        if self.core.has("speller_tree"):
            return _core.nodes_of_tree(self.core.section("speller_tree")).view(SPELLER_NODE)
        return np.frombuffer(self.core.section("speller"), SPELLER_NODE)

    @cached_property
    def speller(self) -> _core.Speller:
        """Of an open model."""
        nodes = self.speller_nodes()
        alphabet = np.frombuffer(self.core.section("alphabet"), np.uint32)
        return _core.Speller(nodes, alphabet, len(np.frombuffer(self.core.section("ending_biases"), np.float32)))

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
            "classes": self._classes,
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

    @property
    def _classes(self) -> int:
        """In a tree, a class of one word is just that word."""
        if not self.has_tree:
            return int(self.shape["classes"])
        nodes = np.frombuffer(self.core.section("tree"), TREE_NODE)
        return int(np.count_nonzero(nodes["kind"] == CLASS) + nodes["words"][nodes["kind"] == CLASSES].sum())

    @property
    def has_tree(self) -> bool:
        return self.core.has("tree")

    @property
    def wide_words(self) -> NDArray[np.intp] | None:
        """Those that have all of q̃, if the others do not."""
        return np.frombuffer(self.core.section("wide_words"), np.uint32).astype(np.intp) if self.has_tree else None

    def rows(self, table: str, rows: Sequence[int] | NDArray[np.intp] | slice = slice(None)) -> NDArray[np.float32]:
        """Rows of a stored matrix, as the numbers that they stand for. A narrow one goes on with zeros."""
        is_narrow = self.has_tree and table in ("context_vectors", "context_factors")
        width = NARROW_WIDTH if is_narrow else self.shape["width"]
        values = np.frombuffer(self.core.section(table), np.int8).reshape(-1, width)
        scales = np.frombuffer(self.core.section(f"{table}.scales"), np.float32)
        found = np.asarray(values[rows, : self.dim] * scales[rows, None])
        if is_narrow:
            found = np.pad(found, ((0, 0), (0, self.dim - found.shape[1])))
        if is_narrow and table == "context_vectors":
            wide_rows = self._wide_rows[rows]
            found[wide_rows >= 0] = self.rows("wide_vectors", wide_rows[wide_rows >= 0])
        return found

    @cached_property
    def _wide_rows(self) -> NDArray[np.intp]:
        """Each word's row of "wide_vectors", or -1."""
        rows = np.full(self.shape["words"] + 1, -1)
        rows[self.wide_words] = np.arange(self.shape["projected_words"])
        return rows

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
