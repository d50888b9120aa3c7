"""A stored model as a network that can be trained further.

A word's vector is the stored one, in a row of the table that never moves, plus changes that start at 0: one for each
factor that the new text has, and one for each of its words. So decay leads back to the stored model, and a factor's
change reaches every word that has it. The other weights start as stored, and decay toward that.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from morphlm.aligned_memory import aligned_zeros
from morphlm.models.clbl_file import ClblTables, Floats
from morphlm.text.corpus import Corpus
from morphlm.training.adapting.vocabulary import Extended
from morphlm.training.network.composition import Side, for_workers, table_rows
from morphlm.training.network.network import Network, Weights
from morphlm.training.network.pairs import Pairs
from morphlm.training.network.weights import Weight
from morphlm.training.recipe import Recipe

# AdaGrad's accumulators are not stored. These are the squared gradients that an old occurrence is taken to have left.
_SQUARES_OF_VECTORS = 0.2
_SQUARES_OF_BIASES = 0.3
_STIFFER_BELOW = 5000  # tokens: a shorter text has more to lose from noise in what is known than to teach it
_L2_OF_BIASES = 1


class ContinuedNetwork(Network):
    def __init__(
        self, start: Extended, corpus: Corpus, recipe: Recipe, drawn: NDArray[np.int32], rehearsed: int
    ) -> None:
        """The corpus has the words of `start`. Each epoch adds so many `rehearsed` tokens of the text `drawn`."""
        stored = start.tables
        self._start, self._drawn, self.output_layer = stored, drawn, stored.output_layer
        self.corpus, self.recipe, self.end = corpus, recipe, corpus.end
        self.tokens = np.append(corpus.tokens, np.full(rehearsed, corpus.end, np.int32))

        occurs, counts = corpus.counts > 0, np.maximum(stored.counts + corpus.counts, 1)
        expected = corpus.counts + rehearsed * np.maximum(stored.counts, 1) / np.maximum(stored.counts, 1).sum()
        self.token_weights = np.where(occurs, 1 - recipe.discount / expected, 1).astype(np.float32)
        self.word_dropout = np.append(occurs * recipe.word_dropout / (recipe.word_dropout + counts), 0).astype(
            np.float32
        )
        self.ln_noise = np.log(max(recipe.noise_samples, 1) * expected / expected.sum()).astype(np.float32)
        self._first_counts, self.token_losses = counts, None

        stiffness = max(_STIFFER_BELOW / len(corpus.tokens), 1)
        seen = stored.counts * stiffness
        self.weights = {"factors": self._compose(start, seen)}
        for name, values in self.output_layer.weights.items():
            self.weights[name] = _resumed_output(values, recipe, self.output_layer.counts_below(seen))
        self.weights["output_biases"] = _resumed_output(stored.output_biases, recipe, seen + corpus.counts)
        dense = {"transforms": stored.transforms.reshape(-1, stored.transforms.shape[2]), **stored.network}
        self.pairs = None
        if stored.pairs is not None:
            pairs = Pairs.of(corpus, recipe.least_pair_count, stored.pairs)
            self.pairs = Pairs(pairs.words, np.append(pairs.at, np.full(rehearsed, -1, np.int32)))
            vectors, key = np.zeros((len(pairs.words), recipe.dim), np.float32), [len(counts) + 1, 1]
            rows, squares = np.searchsorted(pairs.words @ key, stored.pairs @ key), np.zeros(len(vectors))
            vectors[rows] = dense.pop("pair_vectors")
            squares[rows] = _SQUARES_OF_VECTORS * recipe.pairs_from * stiffness
            self.weights["pair_vectors"] = _resumed(vectors, recipe.pair_rate, recipe.pair_l2, squares)
        for name, values in dense.items():
            weight = Weight.by_adam(values.copy(), recipe.dense_rate, recipe.dense_decay)
            self.weights[name] = replace(weight, anchor=values)

    def _compose(self, start: Extended, seen: NDArray[Any]) -> Weight:
        """Sets how the words are made of the rows of the factor table, and returns that table."""
        stored, recipe, words = start.tables, self.recipe, len(self.corpus.words)
        used = np.append(np.flatnonzero(self.corpus.counts), words)
        each = sparse.csc_array(sparse.identity(words + 1, np.float32))
        shared = start.factors.weights.copy()
        shared.resize((words + 1, shared.shape[1]))
        self._changed = np.unique(shared[used].indices)
        self._factored = [recipe.morphology in (name, "both") for name in ("context", "output")]
        sides = []
        for factored in self._factored:
            of_factors = shared[:, self._changed] if factored else sparse.csr_array((words + 1, len(self._changed)))
            parts = ([of_factors, own] for own in (each[:, used], sparse.csr_array((words + 1, len(used)))))
            sides.append(Side(*(sparse.csr_array(sparse.hstack(part), dtype=np.float32) for part in parts)))
        self._rows = table_rows(sides[0], sides[1], recipe.tying)
        context, output = (side.known @ rows for side, rows in zip(sides, self._rows, strict=True))
        self._changes = context, output

        unseen = shared[used] @ stored.context_factors
        unseen[~unseen.any(1)] = stored.context_vectors[self.corpus.unknown]
        moving = sparse.vstack([context, sides[0].unseen @ self._rows[0], output[:-1]])
        whole = sparse.csr_array(sparse.hstack([moving, sparse.block_diag([each, each[:, used], each[:-1, :-1]])]))
        self.context, self.output = for_workers(whole[:-words]), for_workers(whole[-words:])

        weight = Weight.by_adagrad(aligned_zeros(whole.shape[1], recipe.dim), recipe.rate, recipe.l2)
        np.concatenate([stored.context_vectors, unseen, stored.output_vectors], out=weight.values[moving.shape[1] :])
        occurrences = np.append(seen, seen[self.end]) @ (context.power(2) + output.power(2))
        weight.squares[: moving.shape[1]] += _SQUARES_OF_VECTORS * occurrences
        weight.squares[moving.shape[1] :] = np.inf  # AdaGrad's steps and decay are then 0
        return weight

    def start_epoch(self, epoch: int) -> None:
        """Fills the room after the corpus's tokens with more of the drawn text, which starts again if it runs out."""
        room, size = slice(len(self.corpus.tokens), None), len(self.tokens) - len(self.corpus.tokens)
        text = self._drawn.take(np.arange((epoch - 1) * size, epoch * size), mode="wrap")
        self.tokens[room] = text
        if self.pairs:
            self.pairs.at[room] = Pairs.of(Corpus(self.corpus.words, text), math.inf, self.pairs.words).at

    def tables(self, values: Weights, metadata: dict[str, Any]) -> ClblTables:
        start, changes = self._start, values["factors"][: self._rows[0].shape[1]]
        context_factors, output_factors = start.context_factors.copy(), start.output_factors.copy()
        for table, rows, used in zip((context_factors, output_factors), self._rows, self._factored, strict=True):
            if used:
                table[self._changed] += rows[: len(self._changed)] @ changes
        return replace(
            start,
            output_layer=self.output_layer.with_weights(values),
            output_vectors=start.output_vectors + self._changes[1][:-1] @ changes,
            output_biases=values["output_biases"],
            context_vectors=start.context_vectors + self._changes[0] @ changes,
            counts=start.counts + self.corpus.counts,
            transforms=values["transforms"].reshape(start.transforms.shape),
            context_factors=context_factors,
            output_factors=output_factors,
            metadata=metadata,
            network={name: values[name] for name in start.network},
            pairs=self.pairs.words if self.pairs else None,
        )


def _resumed_output(values: Floats, recipe: Recipe, occurrences: NDArray[Any]) -> Weight:
    """Vectors or biases, each of which has been trained on so many `occurrences`."""
    if values.ndim > 1:
        return _resumed(values, recipe.rate, recipe.l2, _SQUARES_OF_VECTORS * occurrences)
    return _resumed(values, recipe.rate, _L2_OF_BIASES, _SQUARES_OF_BIASES * occurrences)


def _resumed(values: Floats, rate: float, l2: float, squares: NDArray[Any]) -> Weight:
    """Under AdaGrad, as if these squared gradients had been met already, and with decay toward `values`."""
    weight = Weight.by_adagrad(values.copy(), rate, l2)
    weight.squares += squares
    return replace(weight, anchor=values)
