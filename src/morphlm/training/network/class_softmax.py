"""The paper's output layer, as arrays. output_layer.py says what a layer is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from morphlm.aligned_memory import aligned_zeros
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats
from morphlm.training.network.row_statistics import Doubles, NewWords, draw_columns, second_moment
from morphlm.training.recipe import Recipe


@dataclass(frozen=True)
class ClassSoftmax:
    """A softmax over the classes, and then one over the words of a class."""

    starts: NDArray[np.int32]  # class c has the words from starts[c] up to starts[c + 1]
    s: Floats
    t: Floats

    @classmethod
    def untrained(cls, class_of: NDArray[np.int32], dim: int) -> "ClassSoftmax":
        classes = class_of[-1] + 1
        starts = np.searchsorted(class_of, np.arange(classes + 1)).astype(np.int32)
        return cls(starts, np.zeros((classes, dim), np.float32), np.zeros(classes, np.float32))

    @classmethod
    def read(cls, model: ClblBackend) -> "ClassSoftmax":
        starts = np.frombuffer(model.core.section("class_starts"), np.int32)
        t = np.frombuffer(model.core.section("class_biases"), np.float32)
        return cls(starts.copy(), model.rows("class_vectors"), t.copy())

    @cached_property
    def parents(self) -> NDArray[np.int32]:
        """Numbers the nodes that have words as children, and gives each word's. The numbers ascend."""
        return np.repeat(np.arange(len(self.t), dtype=np.int32), np.diff(self.starts))

    @property
    def classes(self) -> NDArray[np.int32]:
        """A number for each word's class, or -1 if no new word may join its parent."""
        return self.parents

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

    def weights(self, r: Floats, counts: NDArray[Any]) -> dict[str, Floats]:
        """What training changes. Each has a row for every inner node."""
        return {"class_vectors": self.s, "class_biases": self.t}

    def with_weights(self, weights: dict[str, Floats], r: Floats, counts: NDArray[Any]) -> "ClassSoftmax":
        return replace(self, s=weights["class_vectors"], t=weights["class_biases"])

    def first_weights(self, counts: Doubles, spread: float, rng: np.random.Generator) -> dict[str, Doubles]:
        """The `weights` and b to start from. The biases give the unigram distribution of `counts`."""
        of_class = self.counts_below(counts)
        return {
            "class_vectors": rng.normal(0, spread, self.s.shape),
            "class_biases": np.log(of_class / of_class.sum()),
            "output_biases": np.log(counts / of_class[self.parents]),
        }

    def worker_arrays(self, counts: NDArray[np.int64], recipe: Recipe) -> dict[str, NDArray[Any]]:
        """What the loss reads by name. All threads keep r̃ in `shared_vectors`."""
        vectors = aligned_zeros(0 if recipe.noise_samples else len(counts), recipe.dim)
        return {"class_starts": self.starts, "class_of": self.parents, "shared_vectors": vectors}

    def with_words(self, new: NewWords) -> tuple["ClassSoftmax", NDArray[np.intp]]:
        """The layer with the new words, and its order of the old words followed by the new."""
        class_of = np.append(self.parents, new.parents)
        order = np.argsort(class_of, kind="stable")
        starts = np.searchsorted(class_of[order], np.arange(len(self.starts)))
        return replace(self, starts=starts.astype(np.int32)), order

    def reweighted(self, before: Doubles, after: Doubles, is_new: NDArray[np.bool_]) -> tuple["ClassSoftmax", Doubles]:
        """The layer of `with_words`, moved to another unigram distribution, and what that adds to each word's ln P."""
        gains = np.log(self.counts_below(after) / self.counts_below(np.where(is_new, 0, before)))
        return replace(self, t=(self.t + gains).astype(np.float32)), gains[self.parents]

    def shifted(self, shifts: Doubles) -> "ClassSoftmax":
        """The layer that gives the same distribution once each parent's words have its shift added to their b."""
        return self

    def counts_below(self, counts: NDArray[Any]) -> Doubles:
        """For each inner node, the sum of its words' `counts`."""
        return np.asarray(np.bincount(self.parents, counts), np.float64)

    def draw(self, p: Floats, r: Floats, b: Floats, rng: np.random.Generator) -> NDArray[np.int64]:
        """A word for each row of p."""
        classes = draw_columns(p @ self.s.T + self.t, rng)
        words = self.starts[classes].astype(np.int64)
        for c in np.unique(classes):
            rows, members = classes == c, slice(self.starts[c], self.starts[c + 1])
            words[rows] += draw_columns(p[rows] @ r[members].T + b[members], rng)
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

    def slopes(self, mean_r: Doubles, counts: Doubles) -> Doubles:
        """To first order, ln P(w | h) moves with p as r̃(w) plus this row of its parent. `mean_r` is by parent too."""
        return np.asarray(self.s - mean_r)

    def _by_class(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.add.reduceat(values, self.starts[:-1]))
