"""Linear maps that bring two languages into one space. Vectors are rows: a source x goes to xA, a target z to zB."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from morphlm.embeddings.nearest_neighbours import Floats, Rows, mean_of_best, normalise
from morphlm.errors import check_choice
from morphlm.progress import Progress, silent

Method = Literal["orthogonal", "least-squares", "whitened"]
Maps = tuple[Floats, Floats]
Doubles = NDArray[np.float64]

PADDING = 1e-3
_RIDGE = 0.1
_LEARNING_WORDS = 6_000
_LEARNING_ROUNDS = 30
_SETTLED = 0.98  # the share of the pairs that a last round leaves as they were


@dataclass(frozen=True)
class Recipe:
    method: Method
    centre: bool
    self_learning: bool

    def __post_init__(self) -> None:
        check_choice("method", self.method, get_args(Method))

    def prepare(self, matrix: Floats, widest: int) -> Floats:
        """Vectors as the method takes them. Works in place where it can."""
        if self.method == "least-squares":
            return matrix
        normalise(matrix)
        if self.centre:
            _centre(matrix)
        if self.method == "orthogonal" and (missing := widest - matrix.shape[1]):
            matrix = normalise(np.pad(matrix, ((0, 0), (0, missing)), constant_values=PADDING))
        return matrix

    def solve(self, source: Floats, target: Floats, pairs: Rows) -> Maps:
        """The maps for prepared vectors, from pairs of their rows."""
        xx, xz, zz = _moments(source, target, pairs)
        if self.method == "whitened":
            a, b = _whitened(xx, xz, zz, len(pairs))
        else:
            a = _orthogonal(xz) if self.method == "orthogonal" else np.linalg.pinv(xx, 1e-12, hermitian=True) @ xz
            b = np.eye(len(zz))
        return a.astype(np.float32), b.astype(np.float32)


def _centre(matrix: Floats) -> Floats:
    matrix -= matrix.mean(0, np.float64).astype(np.float32)
    return normalise(matrix)


def _moments(source: Floats, target: Floats, pairs: Rows) -> tuple[Doubles, Doubles, Doubles]:
    """XᵀX, XᵀZ and ZᵀZ, where X and Z hold the vectors of the pairs."""
    dim = source.shape[1]
    parts = np.array_split(pairs, 1 + len(pairs) // 10_000)
    joined = (np.hstack([source[part[:, 0]], target[part[:, 1]]], dtype=np.float64) for part in parts)
    moments = np.asarray(sum(rows.T @ rows for rows in joined))
    return moments[:dim, :dim], moments[:dim, dim:], moments[dim:, dim:]


def _orthogonal(xz: Doubles) -> Doubles:
    """The W that maximises Σ (x_i W)·z_i subject to WᵀW = I (Procrustes)."""
    u, _, vt = np.linalg.svd(xz, full_matrices=False)
    return np.asarray(u @ vt)


def _whitened(xx: Doubles, xz: Doubles, zz: Doubles, pairs: int) -> tuple[Doubles, Doubles]:
    """Whiten, rotate, reweight by the root of the singular values, and undo the whitening (Artetxe et al. 2018)."""
    source_root, target_root = _root(xx, pairs), _root(zz, pairs)
    source_white, target_white = np.linalg.inv(source_root), np.linalg.inv(target_root)
    u, s, vt = np.linalg.svd(source_white @ xz @ target_white, full_matrices=False)
    a = source_white @ (u * s**0.5) @ u.T @ source_root @ u
    b = target_white @ (vt.T * s**0.5) @ vt @ target_root @ vt.T
    return a, b


def _root(moments: Doubles, pairs: int) -> Doubles:
    """The matrix square root, after a ridge that fades as the pairs outnumber the dimensions."""
    values, axes = np.linalg.eigh(moments)
    ridge = _RIDGE * values.sum() / pairs + 1e-9
    return np.asarray(axes * np.sqrt(values + ridge) @ axes.T)


def self_learn(source: Floats, target: Floats, pairs: Rows, keep: bool, progress: Progress = silent) -> Rows:
    """Self-learning: map by the pairs, take the frequent words that are each other's best match, and repeat.

    `keep` holds on to the given pairs; otherwise they are only a start.
    """
    x, z = (_centre(normalise(side[:_LEARNING_WORDS].copy())) for side in (source, target))
    given = _spherical(source, pairs[:, 0]).T @ _spherical(target, pairs[:, 1])
    xz, partners = given, np.full(len(x), -1)
    for done in range(_LEARNING_ROUNDS):
        scores = normalise(x @ _orthogonal(xz.astype(np.float64)).astype(np.float32)) @ z.T
        source_hubness, target_hubness = mean_of_best(scores), mean_of_best(scores.T)
        scores -= source_hubness[:, None] / 2
        scores -= target_hubness / 2
        best = scores.argmax(1)
        mutual = np.flatnonzero(scores.max(1) == scores.max(0)[best])
        xz = x[mutual].T @ z[best[mutual]] + keep * given
        progress("self-learning", done / _LEARNING_ROUNDS, f"{len(mutual):,} pairs")
        if np.mean(partners[mutual] == best[mutual]) >= _SETTLED:
            break
        partners = np.full(len(x), -1)
        partners[mutual] = best[mutual]
    learnt = np.column_stack([mutual, best[mutual]])
    return np.unique(np.vstack([pairs, learnt]), axis=0) if keep else learnt


def _spherical(matrix: Floats, rows: Rows) -> Floats:
    """These rows, centred and scaled as `self_learn` does the frequent ones."""
    return normalise(normalise(matrix[rows]) - normalise(matrix[:_LEARNING_WORDS].copy()).mean(0))
