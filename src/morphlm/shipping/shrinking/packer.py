"""The sections of a packed model, at any price of a bit. src/core/file/packed/unpack.cc reads them."""

import json

import numpy as np

from morphlm.models._core import COSTS_PER_NAT, CoreModel
from morphlm.models.backend import Ngram
from morphlm.models.clbl_file import SPELLER_NODE, Floats, Sections
from morphlm.progress import Progress
from morphlm.shipping.shrinking._packing import UNFLAGGED_COST, pack_trie
from morphlm.shipping.shrinking.counts import Counts
from morphlm.shipping.shrinking.rounding import Basis, Rounded
from morphlm.shipping.shrinking.sensitivity import Sensitivity, sensitivities
from morphlm.shipping.shrinking.words import Side, Vocabulary
from morphlm.shipping.trie import Trie
from morphlm.training.stored.tables import Stored

_OF_UNSEEN_WORDS = ("odds_vector", "odds_vector.scales", "odds_terms", "alphabet", "ending_biases", "ending_shares")


class Packer:
    def __init__(self, stored: Stored, histories: list[Ngram], progress: Progress) -> None:
        model, tables = stored.backend, stored.tables
        self._tables, self._vocabulary = tables, Vocabulary(model, tables.output_layer.parents)
        unchanged = ("shape", "factor_scheme", *tables.output_layer.arrays, "hidden_biases", *_OF_UNSEEN_WORDS)
        self._fixed: Sections = {name: model.core.section(name) for name in unchanged if model.core.has(name)}
        self._fixed |= self._vocabulary.sections
        novelty = np.count_nonzero(model.counts == 1) / max(model.counts.sum(dtype=np.float64), 1)
        self._of, self._mean_p = sensitivities(stored, histories, novelty)
        words, of = self._vocabulary, self._of
        self._context = Side(words, tables.context_vectors, tables.context_factors, of["context_vectors"], novelty)
        self._output = Side(words, tables.output_vectors, tables.output_factors, of["output_vectors"], 0)
        self._counts = stored.ngrams and Counts(stored, stored.ngrams, self._vocabulary.ranks, progress)
        matrices = (*tables.output_layer.matrices, "transforms", "hidden_outputs", "ending_vectors")
        self._matrices = {name: model.rows(name) for name in matrices if name in self._of}
        if model.is_open:
            self._fixed["ending_totals"] = _packed_totals(model.core)

    def sections(self, price: float) -> Sections:
        sections, ngrams = self._counts.packed(price) if self._counts else ({}, 0)
        sections["metadata"] = json.dumps(self._tables.metadata | {"ngrams": ngrams}).encode()
        factors, own, _ = self._context.rounded(price)
        sections |= factors.sections("context_factors") | own.sections("context_vectors")
        factors, own, errors = self._output.rounded(price)
        sections |= factors.sections("output_factors") | own.sections("output_vectors")
        biases = self._tables.output_biases[self._vocabulary.order[:-1]] + errors @ self._mean_p
        may_shift = not self._tables.self_normalised
        sections["packed.output_biases"] = self._vocabulary.pack_biases(biases, self._output.weights, price, may_shift)
        for name, rows in self._matrices.items():
            sections |= _rounded(rows, self._of[name], price).sections(name)
        return self._fixed | sections | self._pairs(price)

    def _pairs(self, price: float) -> Sections:
        if self._tables.pairs is None:
            return {}
        older, last = self._vocabulary.ranks[self._tables.pairs].T
        rounded = _rounded(self._tables.network["pair_vectors"], self._of["pair_vectors"], price)
        kept = np.lexsort((last, older))
        kept = kept[rounded.levels[kept] > 0]
        trie, _ = Trie.of_words(len(self._vocabulary.ranks)).adding(older[kept] + 1, last[kept])
        return {"packed.pairs": pack_trie(trie)} | rounded.sections("pair_vectors", kept)


def _packed_totals(core: CoreModel) -> Floats:
    """They count UNFLAGGED_COST, which a speller with flagged letters has already. Without any, every word pays it."""
    lacking = UNFLAGGED_COST - int(np.frombuffer(core.section("speller"), SPELLER_NODE)["cost"][0])
    return np.frombuffer(core.section("ending_totals"), np.float32) - np.float32(lacking / COSTS_PER_NAT)


def _rounded(rows: Floats, sensitivity: Sensitivity, price: float) -> Rounded:
    return Rounded(rows, sensitivity.weights, Basis(sensitivity.metric, rows), price)
