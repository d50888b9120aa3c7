"""The output layer as arrays: all that `train`, `adapt`, `shrink` and the writing of a file need to know of it.

A layer is a tree of softmaxes whose leaves are the words, as in src/core/neural/output_layer.h. It holds the weights of
its inner nodes. The words' own r̃ and b belong to the model's tables, and are passed in. Its loss and
gradient are in src/core/training/loss.cc.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from morphlm.aligned_memory import aligned_zeros
from morphlm.blocks import blocks
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats
from morphlm.progress import Progress
from morphlm.text.classes import assign_classes
from morphlm.text.corpus import Corpus
from morphlm.training.network.clustering import exchange_classes
from morphlm.training.recipe import Recipe

Doubles = NDArray[np.float64]
Classes = int | dict[str, str] | None  # how many, or the name of each word's, or None for about √V

_FLATNESS = 0.75  # a word's chance of being a negative sample follows this power of its count
_ROWS_AT_ONCE = 1 << 16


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

    @property
    def weights(self) -> dict[str, Floats]:
        """What training changes. Each has a row for every inner node."""
        return {"class_vectors": self.s, "class_biases": self.t}

    def with_weights(self, weights: dict[str, Floats]) -> "ClassSoftmax":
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
        """What the loss reads by name. All threads keep r̃ of the `shared_words`, which are those of the softmaxes
        that are not sampled, in the same `shared_vectors`."""
        chances = np.ones(len(counts), np.float32)
        for first, last in pairwise(self.starts.tolist()):
            if 0 < recipe.negative_samples < last - first:
                chances[first:last] = sampling_chances(counts[first:last], recipe.negative_samples)
        is_shared = (chances[self.starts[1:] - 1] == 1) & (recipe.noise_samples == 0)
        shared_starts = np.append(0, np.cumsum(np.diff(self.starts) * is_shared)).astype(np.int32)
        return {
            "class_starts": self.starts,
            "class_of": self.parents,
            "sampling_chances": chances,
            "shared_starts": shared_starts,
            "shared_words": np.flatnonzero(is_shared[self.parents]).astype(np.int32),
            "shared_vectors": aligned_zeros(shared_starts[-1], recipe.dim),
        }

    def with_words(self, parents: NDArray[np.int32]) -> tuple["ClassSoftmax", NDArray[np.intp]]:
        """The layer with new words under these `parents`, and its order of the old words followed by the new."""
        class_of = np.append(self.parents, parents)
        order = np.argsort(class_of, kind="stable")
        starts = np.searchsorted(class_of[order], np.arange(len(self.starts)))
        return replace(self, starts=starts.astype(np.int32)), order

    def reweighted(self, before: Doubles, after: Doubles) -> tuple["ClassSoftmax", Doubles]:
        """The layer moved from one unigram distribution to another, and what that adds to each word's ln P."""
        gains = np.log(self.counts_below(after) / self.counts_below(before))
        return replace(self, t=(self.t + gains).astype(np.float32)), gains[self.parents]

    def counts_below(self, counts: NDArray[Any]) -> Doubles:
        """For each inner node, the sum of its words' `counts`."""
        return np.asarray(np.bincount(self.parents, counts), np.float64)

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


def choose_output_layer(
    corpus: Corpus, classes: Classes, recipe: Recipe, progress: Progress, threads: int = 1
) -> tuple[Corpus, OutputLayer]:
    """An untrained layer, and the corpus with its words in that layer's order. Takes over the memory of the tokens."""
    words = len(corpus.words)
    if isinstance(classes, dict):
        class_of = assign_classes(corpus.words, classes)
    elif classes == 1:
        class_of = np.zeros(words, np.int32)
    else:
        class_of = exchange_classes(corpus, min(classes or round(math.sqrt(words)), words), recipe, progress, threads)
    order = np.lexsort((-corpus.counts, class_of))
    return corpus.keep(order), ClassSoftmax.untrained(class_of[order], recipe.dim)


def read_output_layer(model: ClblBackend) -> OutputLayer:
    """The layer whose sections the file has."""
    starts = np.frombuffer(model.core.section("class_starts"), np.int32)
    t = np.frombuffer(model.core.section("class_biases"), np.float32)
    return ClassSoftmax(starts.copy(), model.rows("class_vectors"), t.copy())


def sampling_chances(counts: NDArray[np.int64], samples: int) -> Doubles:
    """Each word's chance of being among so many negative `samples` of its softmax. The `counts` fall."""
    weights = np.minimum.accumulate(counts) ** _FLATNESS
    # The scale that fills the sample if the first k words are certain. The true one is the largest.
    scales = (samples - np.arange(samples)) / np.cumsum(weights[::-1])[::-1][:samples]
    return np.asarray(np.minimum(scales.max() * weights, 1))


def second_moment(rows: NDArray[np.floating], weights: NDArray[np.floating] | None = None) -> Doubles:
    """Σ weight · row rowᵀ. Without weights, the mean."""
    weights = np.full(len(rows), 1 / len(rows)) if weights is None else weights
    parts = blocks(len(rows), _ROWS_AT_ONCE)
    return np.asarray(sum((rows[part].T * weights[part]) @ rows[part] for part in parts), np.float64)


def _draw_columns(logits: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
    """One for each row, by the row's softmax."""
    sums = np.exp(logits - logits.max(1, keepdims=True)).cumsum(1)
    drawn = rng.random((len(sums), 1), np.float32) * sums[:, -1:]
    return np.asarray((sums[:, :-1] < drawn).sum(1))
