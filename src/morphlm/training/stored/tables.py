"""A .mlm file, read back into the tables that it was written from."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.models import _core
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import ClblTables
from morphlm.models.loading import is_address, open_backend
from morphlm.models.mixture import MixtureBackend
from morphlm.text.files import StrPath
from morphlm.text.sentences import decode
from morphlm.training.network.output_layer import read_output_layer
from morphlm.training.recipe import choose_recipe
from morphlm.training.stored._pair_search import find_pairs
from morphlm.training.stored.ngrams import NO_NGRAMS, Ngrams

_FOR_A_MIXTURE = {
    "adapt": "Adapt its .mlm component, and run `morphlm mix` again.",
    "shrink": "Shrink its .mlm component, or make one file by `morphlm export`.",
}
_FOR_A_BACKOFF_MODEL = {
    "adapt": "Train a model on the new text, and join the two with `morphlm mix`.",
    "shrink": "Use `morphlm export`.",
}


@dataclass(frozen=True)
class Stored:
    backend: ClblBackend
    tables: ClblTables
    unigram: NDArray[np.float64]  # about how likely the network makes each word, on average
    ngrams: Ngrams | None


def open_neural(model: StrPath, job: Literal["adapt", "shrink"] = "adapt") -> ClblBackend:
    """Raises ModelError, with what to do instead, for any other kind of model."""
    name, done = os.fspath(model), {"adapt": "adapted", "shrink": "shrunk"}[job]
    if is_address(name):
        raise ModelError(f"{name}: a served model cannot be {done}. Copy it with `morphlm pull`, and {job} the copy.")
    backend = open_backend(name)
    if isinstance(backend, ClblBackend):
        return backend
    if isinstance(backend, MixtureBackend):
        raise ModelError(f"{name}: is a mixture. {_FOR_A_MIXTURE[job]}")
    raise ModelError(f"{name}: is a back-off model, and only a .mlm model can be {done}. {_FOR_A_BACKOFF_MODEL[job]}")


def read_stored(backend: ClblBackend) -> Stored:
    def numbers(section: str, kind: type[Any] = np.float32) -> NDArray[Any]:
        return np.frombuffer(backend.core.section(section), kind).copy()

    dim, width, facts = backend.dim, int(backend.shape["width"]), backend.info()
    words, counts = list(map(decode, backend.vocabulary)), backend.counts.astype(np.int64)
    factors = bytes(backend.core.section("factors")).split(b"\n") if backend.shape["factors"] else []
    prefixes, suffixes = ([n for n in range(32) if mask >> n & 1] for mask in numbers("factor_scheme", np.uint32))
    columns = backend.rows("transforms").reshape(backend.order - 1, -1, dim)
    ngrams = Ngrams.of_model(backend) if facts["ngrams"] else None
    network, pairs = {}, None
    if columns.shape[1] > width:
        pairs = _pairs_of(backend, ngrams)
        rows = np.lexsort(pairs.T[::-1])
        pairs = pairs[rows]
        network = {
            "hidden_biases": numbers("hidden_biases"),
            "hidden_outputs": backend.rows("hidden_outputs"),
            "pair_vectors": backend.rows("pair_vectors")[rows],
        }
    tables = ClblTables(
        words=words,
        counts=counts,
        output_layer=read_output_layer(backend),
        output_vectors=backend.rows("output_vectors"),
        output_biases=numbers("output_biases"),
        context_vectors=backend.rows("context_vectors"),
        transforms=np.delete(columns, slice(dim, width), 1).transpose(0, 2, 1).copy(),
        factors=list(map(decode, factors)),
        factor_costs=numbers("factor_costs"),
        prefix_lengths=prefixes,
        suffix_lengths=suffixes,
        context_factors=backend.rows("context_factors"),
        output_factors=backend.rows("output_factors"),
        unknown_tokens=10 ** -float(backend.shape["unseen_log10"]),
        self_normalised=bool(backend.shape["self_normalised"]),
        metadata=json.loads(bytes(backend.core.section("metadata"))),
        network=network,
        pairs=pairs,
        wide_words=backend.wide_words,
    )
    return Stored(backend, tables, expected_unigram(backend), ngrams)


def _pairs_of(backend: ClblBackend, ngrams: Ngrams | None) -> NDArray[np.int64]:
    """The two words of each row of E."""
    core, counts = backend.core, backend.counts.astype(np.int64)
    index = np.frombuffer(core.section("pair_index"), np.uint64)
    with suppress(ValueError):
        if not core.has("pair_words"):
            bigrams = ngrams.levels[0] if ngrams and ngrams.levels else NO_NGRAMS
            return find_pairs(index, counts, np.column_stack([bigrams.oldest, bigrams.suffix]))
        pairs = np.frombuffer(core.section("pair_words"), np.uint32).reshape(-1, 2).astype(np.int64)
        if (pairs <= len(counts)).all() and np.array_equal(_core.pair_index(pairs), index):
            return pairs
    raise backend.damaged("its pairs of words are not those of their index")


def expected_unigram(backend: ClblBackend) -> NDArray[np.float64]:
    """Training discounts each count, and adaptation leaves its own distribution in the section "unigrams"."""
    facts = backend.info()["training"]
    unigram = 10 ** np.frombuffer(backend.core.section("unigrams"), np.float32).astype(np.float64)
    if "adapted" not in facts:
        unigram *= 1 - choose_recipe(facts["preset"], facts["tokens"]).discount / np.maximum(backend.counts, 1)
    return np.asarray(unigram / unigram.sum())
