"""Rounds a matrix as coarsely as a price allows: the nats a token that one bit of the file must gain.

A number that is rounded to steps of Δ costs w·Δ²/24, where w is its weight, and half the step takes one more bit. So
all bits gain alike if Δ² = 12 · price / (w ln 2). A rare word's steps are then so large that its row rounds to nothing.
"""

import numpy as np

from morphlm.models.clbl_file import Floats, Sections, padded, weight_sections
from morphlm.shipping.shrinking._packing import LARGEST_NUMBER, ROW_STEPS, pack_rows
from morphlm.shipping.trie import Doubles, Indices

_TOWARD_ZERO = 0.12  # of a step: smaller numbers take fewer bits
_FINEST = 400  # steps to a row's largest number, which will be rounded to 127 anyway
_BITS_OF_A_ROW = 12  # that a row costs for not being zeros, beside those of its numbers
_ROWS_A_DIMENSION = 12  # below which a basis would cost more than it saves
_ROWS_AT_ONCE = 1 << 13


def step_for(weights: Doubles, price: float) -> Doubles:
    return np.asarray(np.sqrt(12 * price / np.log(2) / np.maximum(weights, 1e-30)))


class Basis:
    """Axes along which errors cost alike, and which are sorted by how much the rows vary along them."""

    def __init__(self, metric: Doubles, rows: Floats) -> None:
        dim = len(metric)
        self.scale = max(float(np.trace(metric)) / dim, 1e-12)
        self.into = self.back = np.identity(dim, np.float32)
        self.sections: Sections = {}  # to be named after the matrix
        if len(rows) < _ROWS_A_DIMENSION * dim or not rows.any():
            return
        costs, axes = np.linalg.eigh(metric / self.scale)
        into = axes * np.sqrt(np.maximum(costs, 0.02))
        turned = rows[:: 1 + len(rows) // 50_000] @ into
        into = into @ np.linalg.eigh(turned.T @ turned)[1][:, ::-1]
        self.sections = weight_sections({".basis": np.pad(np.linalg.inv(into).T, ((0, padded(dim) - dim), (0, 0)))})
        stored = self.sections[".basis"].reshape(padded(dim), -1) * self.sections[".basis.scales"][:, None]
        self.back = stored[:dim, :dim].T
        self.into = np.linalg.inv(self.back)


class Rounded:
    """Each row as whole numbers in the basis, padded to the model's width, and the level of their step."""

    def __init__(self, rows: Floats, weights: Doubles, basis: Basis, price: float) -> None:
        dim, steps = rows.shape[1], step_for(weights * basis.scale, price)
        self.basis = basis
        self.levels, self.numbers = np.zeros(len(rows), np.uint8), np.zeros((len(rows), padded(dim)), np.int16)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            turned = rows[part] @ basis.into
            wanted = np.maximum(steps[part], np.abs(turned).max(1) / _FINEST)
            level = np.clip(ROW_STEPS.searchsorted(wanted * 2**-0.25), 1, len(ROW_STEPS) - 1)
            turned /= ROW_STEPS[level, None]
            whole = np.trunc(turned + np.copysign(np.float32(0.5 - _TOWARD_ZERO), turned))
            np.clip(whole, -LARGEST_NUMBER, LARGEST_NUMBER, out=whole)
            lessening = np.einsum("ij,ij->i", whole, 2 * turned - whole)  # of the squared error, against zeros
            gain = lessening * (ROW_STEPS[level] / steps[part]) ** 2 * 6 / np.log(2)
            used = np.count_nonzero(whole, 1)
            bits = _BITS_OF_A_ROW + used * np.log2(2 * np.e * dim / np.maximum(used, 1))
            self.numbers[part, :dim], self.levels[part] = whole, level * (gain > bits)

    def values(self) -> Floats:
        steps = np.where(self.levels, ROW_STEPS[self.levels], np.float32(0))
        return np.asarray(self.numbers[:, : len(self.basis.back)] * steps[:, None] @ self.basis.back)

    def sections(self, name: str, rows: Indices | slice = slice(None)) -> Sections:
        parts = {"": pack_rows(self.levels[rows], self.numbers[rows])} | self.basis.sections
        return {f"packed.{name}{suffix}": content for suffix, content in parts.items()}
