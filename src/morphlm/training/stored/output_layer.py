"""The output layer as arrays: all that writing a file, `adapt` and `shrink` need to know of it.

A layer is a tree of softmaxes whose leaves are the words, as in src/core/neural/output_layer.h. It holds the weights of
its inner nodes. The words' own r̃ and b belong to the model's tables, and are passed in.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats

Doubles = NDArray[np.float64]

_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class ClassSoftmax:
    """A softmax over the classes, and then one over the words of a class."""

    starts: NDArray[np.int32]  # class c has the words from starts[c] up to starts[c + 1]
    s: Floats
    t: Floats

    @cached_property
    def parents(self) -> NDArray[np.int32]:
        """Numbers the nodes that have words as children, and gives each word's. The numbers ascend."""
        return np.repeat(np.arange(len(self.t), dtype=np.int32), np.diff(self.starts))

    @property
    def widest(self) -> int:
        """The most words that one softmax has."""
        return int(np.diff(self.starts).max())

    @property
    def layout(self) -> dict[str, NDArray[np.uint32]]:
        """The sections that hold `parents`. A packed file has them in its words."""
        return {"class_starts": self.starts.astype(np.uint32), "class_of": self.parents.astype(np.uint32)}

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The sections that every file stores as they are."""
        return {"class_biases": self.t.copy()}

    @property
    def matrices(self) -> dict[str, Floats]:
        """The sections that are rounded. A packed file needs NAME_biases among the `arrays` for each NAME_vectors."""
        return {"class_vectors": self.s}

    def draw(self, p: Floats, r: Floats, b: Floats, rng: np.random.Generator) -> NDArray[np.int64]:
        """A word for each row of p."""
        classes = _draw_columns(p @ self.s.T + self.t, rng)
        words = self.starts[classes].astype(np.int64)
        for c in np.unique(classes):
            rows, members = classes == c, slice(self.starts[c], self.starts[c + 1])
            words[rows] += _draw_columns(p[rows] @ r[members].T + b[members], rng)
        return words

    def shares(self, unigram: Doubles) -> dict[str, Doubles]:
        """For each row of the `matrices`, the share of all tokens that lie below it."""
        return {"class_vectors": self._by_class(unigram)}

    def share_of_parent(self, unigram: Doubles) -> Doubles:
        """For each word, the share of all tokens that lie below its parent."""
        return np.asarray(self._by_class(unigram)[self.parents])

    def curvature(self, p: Floats, r: Floats, unigram: Doubles) -> Doubles:
        """The loss's second derivative by p, as a mean over the rows of p."""
        chances = softmax(p @ self.s.T + self.t, 1)
        over_classes = second_moment(self.s, chances.mean(0)) - second_moment(chances @ self.s)
        sums = self._by_class(r * unigram[:, None].astype(np.float32))
        within_classes = second_moment(r, unigram) - second_moment(sums, 1 / self._by_class(unigram))
        return over_classes + within_classes

    def slopes(self, mean_r: Doubles) -> Doubles:
        """To first order, ln P(w | h) moves with p as r̃(w) plus this row of its parent. `mean_r` is by parent too."""
        return np.asarray(self.s - mean_r)

    def _by_class(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.add.reduceat(values, self.starts[:-1]))


OutputLayer = ClassSoftmax  # another layer has the same methods, and makes this a union


def read_output_layer(model: ClblBackend) -> OutputLayer:
    """The layer whose sections the file has."""
    starts = np.frombuffer(model.core.section("class_starts"), np.int32)
    t = np.frombuffer(model.core.section("class_biases"), np.float32)
    return ClassSoftmax(starts.copy(), model.rows("class_vectors"), t.copy())


def second_moment(rows: NDArray[np.floating], weights: NDArray[np.floating] | None = None) -> Doubles:
    """Σ weight · row rowᵀ. Without weights, the mean."""
    weights = np.full(len(rows), 1 / len(rows)) if weights is None else weights
    parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows), _ROWS_AT_ONCE))
    return np.asarray(sum((rows[part].T * weights[part]) @ rows[part] for part in parts), np.float64)


def _draw_columns(logits: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
    """One for each row, by the row's softmax."""
    sums = np.exp(logits - logits.max(1, keepdims=True)).cumsum(1)
    drawn = rng.random((len(sums), 1), np.float32) * sums[:, -1:]
    return np.asarray((sums[:, :-1] < drawn).sum(1))
