"""What travels between machines: the change of the rows that were touched, in eight bits a number."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphlm.blocks import blocks
from morphlm.models.clbl_file import Floats, in_eight_bits
from morphlm.training.network.weights import Weight

_ROWS_AT_ONCE = 1 << 11  # that fit the processor's cache
_MOST_IN_16_BITS = 32767


class Change(NamedTuple):
    rows: NDArray[np.int32]  # ascending
    steps: NDArray[np.int8]  # a row each, to be multiplied by its scale
    scales: Floats
    squares: Floats  # what AdaGrad's accumulators gained. Adam's state stays with each worker.


Changes = dict[str, Change]


def size_of(changes: Changes) -> int:
    return sum(column.nbytes for change in changes.values() for column in change)


def change_of(now: Weight, before: Weight, part: int, parts: int) -> Change:
    """Of every `parts`-th row. Under AdaGrad, a row has changed if its accumulator has."""
    rows = np.arange(part, len(now.values), parts, dtype=np.int32)
    squares = np.zeros(len(rows), np.float32)
    if now.momentum is None:
        squares = now.squares[part::parts] - before.squares[part::parts]
        rows, squares = rows[squares > 0], squares[squares > 0]
    change = _blank(rows, _matrix(now.values).shape[1], squares)
    for block in blocks(len(rows), _ROWS_AT_ONCE):
        new, old = (_matrix(weight.values)[rows[block]] for weight in (now, before))
        change.steps[block], change.scales[block] = in_eight_bits(np.subtract(new, old, dtype=np.float32))
    return change


def merged(changes: Sequence[Change]) -> Change:
    """A row's changes add up as far as they differ, and are averaged as far as they agree.

    Workers that start from one row all take the step that it plainly needs, so their sum would overshoot. But the mean
    would shrink what only one of them has learnt. So the sum is scaled by Σ|δ|² / |Σδ|², if that is under 1.
    """
    rows = np.unique(np.concatenate([change.rows for change in changes]))
    places = [np.searchsorted(rows, change.rows) for change in changes]
    total = _blank(rows, changes[0].steps.shape[1], np.zeros(len(rows), np.float32))
    for block in blocks(len(rows), _ROWS_AT_ONCE):
        sums = np.zeros(total.steps[block].shape, np.float32)
        lengths = np.zeros(len(sums), np.float32)
        for change, place in zip(changes, places, strict=True):
            own = slice(*np.searchsorted(place, (block.start, block.stop)))
            steps = change.steps[own] * change.scales[own, None]
            sums[place[own] - block.start] += steps
            lengths[place[own] - block.start] += np.einsum("ij,ij->i", steps, steps)
            total.squares[place[own]] += change.squares[own]
        total.steps[block], total.scales[block] = in_eight_bits(sums)
        total.scales[block] *= np.minimum(lengths / (np.einsum("ij,ij->i", sums, sums) + 1e-30), 1)
    return total


def apply(change: Change, weight: Weight) -> None:
    """Every machine comes to the same numbers, so none are ever sent again."""
    values = _matrix(weight.values)
    for block in blocks(len(change.rows), _ROWS_AT_ONCE):
        rows = change.steps[block] * change.scales[block, None]
        rows += values[change.rows[block]]
        if values.dtype == np.int16:
            np.clip(np.rint(rows, out=rows), -_MOST_IN_16_BITS, _MOST_IN_16_BITS, out=rows)
        values[change.rows[block]] = rows
    if weight.momentum is None:
        weight.squares[change.rows] += change.squares


def _matrix(values: NDArray[Any]) -> NDArray[Any]:
    return values if values.ndim == 2 else values[:, None]


def _blank(rows: NDArray[np.int32], width: int, squares: Floats) -> Change:
    return Change(rows, np.empty((len(rows), width), np.int8), np.empty(len(rows), np.float32), squares)
