"""Every table that training changes: its shape, where it starts, and how it moves.

The workers find them by name. A new one for the context network is declared here, trained in
src/core/training/context_network.cc, and applied in src/core/neural/tree/predictor.cc. The file and the checkpoint
take it as it is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.aligned_memory import aligned_zeros
from morphlm.blocks import blocks
from morphlm.models.clbl_file import Floats
from morphlm.training._trainer import INT16_STEP
from morphlm.training.network.output_layer import OutputLayer
from morphlm.training.recipe import Recipe

_FIRST_SQUARES = 0.01  # where AdaGrad's accumulators start
_ROWS_AT_ONCE = 1 << 10


@dataclass
class Weight:
    values: NDArray[Any]  # floats, or 16-bit multiples of INT16_STEP
    rate: float
    decay: float
    squares: Floats
    momentum: Floats | None = None
    anchor: Floats | None = None  # what decay pulls the values toward, if not 0

    @classmethod
    def by_adagrad(cls, values: NDArray[Any], rate: float, l2: float = 0) -> "Weight":
        """With one accumulator a row. Suits tables of which a batch touches a few rows."""
        values = values if values.dtype == np.int16 else np.asarray(values, np.float32)
        return cls(values, rate, l2, np.full(len(values), _FIRST_SQUARES, np.float32))

    @classmethod
    def by_adam(cls, values: NDArray[Any], rate: float, decay: float = 0) -> "Weight":
        return cls(np.asarray(values, np.float32), rate, decay, *np.zeros((2, *values.shape), np.float32))

    def shrink(self, share: float) -> None:
        """The decay of a share of an epoch, all at once. Under AdaGrad, it is the steps that L2 would have taken."""
        if not self.decay * share:
            return
        if self.momentum is None:
            kept = np.exp(-self.rate * self.decay * share / np.sqrt(self.squares))
            kept = kept[:, None] if self.values.ndim > 1 else kept
        else:
            kept = np.asarray(np.exp(-self.decay * share), np.float32)
        if self.values.dtype == np.int16:
            for rows in blocks(len(self.values), _ROWS_AT_ONCE):
                self.values[rows] = np.rint(self.values[rows] * kept[rows])
            return
        self.values *= kept
        if self.anchor is not None:
            self.values += (1 - kept) * self.anchor


def word_weights(
    recipe: Recipe, factors: int, counts: NDArray[Any], layer: OutputLayer, rng: np.random.Generator
) -> dict[str, Weight]:
    """The factors' vectors, and the output layer's vectors and biases. Biases have no decay."""
    table = _table(factors, recipe)
    for rows in blocks(factors, _ROWS_AT_ONCE):
        drawn = rng.standard_normal(table[rows].shape, np.float32) * np.float32(recipe.spread)
        table[rows] = np.rint(drawn / INT16_STEP) if recipe.sixteen_bits else drawn
    first = {"factors": table, **layer.first_weights(counts, recipe.spread, rng)}
    return {name: Weight.by_adagrad(v, recipe.rate, recipe.l2 if v.ndim > 1 else 0) for name, v in first.items()}


def context_weights(recipe: Recipe, pairs: int, rng: np.random.Generator) -> dict[str, Weight]:
    """W, whose first columns are C, and for the deep network a, U and E. U and E start at 0: it starts as linear."""
    dim, positions, units = recipe.dim, recipe.order - 1, recipe.hidden
    c = np.tile(np.eye(dim, dtype=np.float32) / positions, (positions, 1))
    is_read = (np.arange(dim) < np.array(recipe.widths)[:, None]).reshape(-1, 1)
    c *= is_read
    if not units:
        return {"transforms": Weight.by_adagrad(c, recipe.transform_rate, recipe.l2)}
    a = rng.normal(0, is_read.sum() ** -0.5, (len(c), units)) * is_read
    return {
        "transforms": Weight.by_adam(np.hstack([c, a]), recipe.dense_rate, recipe.dense_decay),
        "hidden_biases": Weight.by_adam(np.zeros(units), recipe.dense_rate),
        "hidden_outputs": Weight.by_adam(np.zeros((units, dim)), recipe.dense_rate, recipe.dense_decay),
        "pair_vectors": Weight.by_adagrad(_table(pairs, recipe), recipe.pair_rate, recipe.pair_l2),
    }


def _table(rows: int, recipe: Recipe) -> NDArray[Any]:
    return aligned_zeros(rows, recipe.dim, np.int16 if recipe.sixteen_bits else np.float32)
