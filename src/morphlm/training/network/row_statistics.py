"""What both output layers take, and work out from the rows of a matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphlm.blocks import blocks
from morphlm.models.clbl_file import Floats

Doubles = NDArray[np.float64]

_ROWS_AT_ONCE = 1 << 16


class NewWords(NamedTuple):
    """Words that join a layer. All but `parents` have the layer's own words first."""

    parents: NDArray[np.int32]
    words: Sequence[str]
    counts: NDArray[np.int64]
    unigram: Doubles
    r: Floats
    b: Floats


def second_moment(rows: NDArray[np.floating], weights: NDArray[np.floating] | None = None) -> Doubles:
    """Σ weight · row rowᵀ. Without weights, the mean."""
    weights = np.full(len(rows), 1 / len(rows)) if weights is None else weights
    parts = blocks(len(rows), _ROWS_AT_ONCE)
    return np.asarray(sum((rows[part].T * weights[part]) @ rows[part] for part in parts), np.float64)


def draw_columns(logits: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
    """One for each row, by the row's softmax."""
    sums = np.exp(logits - logits.max(1, keepdims=True)).cumsum(1)
    drawn = rng.random((len(sums), 1), np.float32) * sums[:, -1:]
    return np.asarray((sums[:, :-1] < drawn).sum(1))
