"""The sections of a packed model, at any price of a bit. src/core/file/packed/unpack.cc reads them."""

import json

import numpy as np

from morphlm.models._core import COSTS_PER_NAT
from morphlm.models.backend import Ngram
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import NARROW_WIDTH, Floats, Sections
from morphlm.progress import Progress
from morphlm.shipping.shrinking._packing import UNFLAGGED_COST, pack_trie
from morphlm.shipping.shrinking.counts import Counts
from morphlm.shipping.shrinking.rounding import Basis, Rounded
from morphlm.shipping.shrinking.sensitivity import Sensitivity, sensitivities
from morphlm.shipping.shrinking.words import Side, Vocabulary
from morphlm.shipping.trie import Trie
from morphlm.training.stored.tables import Stored

_OF_ODDS = ("odds_vector", "odds_vector.scales", "odds_terms")
_OF_UNSEEN_WORDS = (*_OF_ODDS, "alphabet", "speller_recipe", "ending_groups", "ending_biases", "ending_shares")


class Packer:
    def __init__(self, stored: Stored, histories: list[Ngram], progress: Progress) -> None:
        model, tables = stored.backend, stored.tables
        self._tables, self._vocabulary = tables, Vocabulary(model, tables.output_layer.parents)
        unchanged = ("shape", "factor_scheme", "hidden_biases", *_OF_UNSEEN_WORDS)
        self._fixed: Sections = {name: model.core.section(name) for name in unchanged if model.core.has(name)}
        self._fixed |= self._vocabulary.sections
        novelty = np.count_nonzero(model.counts == 1) / max(model.counts.sum(dtype=np.float64), 1)
        self._of, self._mean_p = sensitivities(stored, histories, novelty)
        words, of = self._vocabulary, self._of
        dim = model.dim if tables.wide_words is None else NARROW_WIDTH
        of_context = Sensitivity(of["context_vectors"].weights, of["context_vectors"].metric[:dim, :dim])
        vectors, factor_vectors = tables.context_vectors[:, :dim], tables.context_factors[:, :dim]
        self._context = Side(words, vectors, factor_vectors, of_context, novelty)
        self._output = Side(words, tables.output_vectors, tables.output_factors, of["output_vectors"], 0)
        self._counts = stored.ngrams and Counts(stored, stored.ngrams, self._vocabulary.ranks, progress)
        matrices = (*tables.output_layer.matrices, "transforms", "hidden_outputs", "ending_vectors")
        self._matrices = {name: model.rows(name) for name in matrices if name in self._of}
        if model.is_open:
            self._fixed["ending_totals"] = _packed_totals(model)

    def sections(self, price: float) -> Sections:
        sections, ngrams = self._counts.packed(price) if self._counts else ({}, 0)
        sections["metadata"] = json.dumps(self._tables.metadata | {"ngrams": ngrams}).encode()
        sections |= self._context_sections(price)
        factors, own, errors = self._output.rounded(price)
        sections |= factors.sections("output_factors") | own.sections("output_vectors")
        biases = self._tables.output_biases[self._vocabulary.order[:-1]] + errors @ self._mean_p
        shifts = self._vocabulary.shifts(biases) * (not self._tables.self_normalised)
        biases = biases + shifts[self._vocabulary.parents]
        sections["packed.output_biases"] = self._vocabulary.pack_biases(biases, self._output.weights, price)
        sections |= self._tables.output_layer.shifted(shifts).arrays
        for name, rows in self._matrices.items():
            sections |= _rounded(rows, self._of[name], price).sections(name)
        return self._fixed | sections | self._pairs(price)

    def _context_sections(self, price: float) -> Sections:
        """A wide word's vector is stored as what its narrow one leaves over."""
        tables, sensitivity = self._tables, self._of["context_vectors"]
        wide = None if tables.wide_words is None else np.argsort(self._vocabulary.order)[tables.wide_words]
        factors, own, errors = self._context.rounded(price, wide)
        sections = factors.sections("context_factors") | own.sections("context_vectors")
        if wide is None:
            return sections
        left = tables.context_vectors[tables.wide_words]
        left[:, :NARROW_WIDTH] = errors[wide]
        rounded = _rounded(left, Sensitivity(sensitivity.weights[tables.wide_words], sensitivity.metric), price)
        return sections | rounded.sections("wide_vectors") | {"wide_words": wide.astype(np.uint32)}

    def _pairs(self, price: float) -> Sections:
        if self._tables.pairs is None:
            return {}
        older, last = self._vocabulary.ranks[self._tables.pairs].T
        rounded = _rounded(self._tables.network["pair_vectors"], self._of["pair_vectors"], price)
        kept = np.lexsort((last, older))
        kept = kept[rounded.levels[kept] > 0]
        trie, _ = Trie.of_words(len(self._vocabulary.ranks)).adding(older[kept] + 1, last[kept])
        return {"packed.pairs": pack_trie(trie)} | rounded.sections("pair_vectors", kept)


def _packed_totals(model: ClblBackend) -> Floats:
    """They count UNFLAGGED_COST, which a speller with flagged letters has already. Without any, every word pays it."""
    lacking = UNFLAGGED_COST - int(model.speller_nodes()["cost"][0])
    return np.frombuffer(model.core.section("ending_totals"), np.float32) - np.float32(lacking / COSTS_PER_NAT)


def _rounded(rows: Floats, sensitivity: Sensitivity, price: float) -> Rounded:
    return Rounded(rows, sensitivity.weights, Basis(sensitivity.metric, rows), price)
