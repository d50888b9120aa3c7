"""Arranges classes of words as a tree in which no node has more than MOST_CHILDREN children."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from morphlm.memory_limit import one_blas_thread
from morphlm.models.clbl_file import CLASS, CLASSES, GROUP
from morphlm.text.corpus import CHUNK, Corpus
from morphlm.text.sentences import encode
from morphlm.training.network.row_statistics import Doubles
from morphlm.training.network.tree import MOST_CHILDREN, Branch, Numbers, Tree

_PANEL = 16  # children that are scored at once, so that a node of 17 costs as much as one of 32
_MOST_GROUPS = 24  # in one node, which leaves room for its most frequent words
_ROUNDS = 12  # of k-means


class Ranks:
    """Keys that sort words: by falling count and then by spelling, or by spelling alone."""

    def __init__(self, words: Sequence[str], counts: NDArray[np.int64]) -> None:
        spellings = [encode(word) for word in words]
        alphabetical = np.array(sorted(range(len(spellings)), key=spellings.__getitem__))
        by_count = alphabetical[np.argsort(-counts[alphabetical], kind="stable")]
        self.by_count = np.argsort(by_count).tolist().__getitem__
        self.by_spelling = np.argsort(alphabetical).tolist().__getitem__


def build_tree(corpus: Corpus, class_of: NDArray[np.int32]) -> tuple[Tree, Numbers]:
    """The tree, and the corpus's words in its order. A node's own words are by falling count, and then by spelling."""
    ranks = Ranks(corpus.words, corpus.counts)
    class_of = np.unique(class_of, return_inverse=True)[1].astype(np.int32)
    members = np.split(np.argsort(class_of), np.cumsum(np.bincount(class_of))[:-1])
    classes = [_branch_of_words(CLASS, words.tolist(), ranks) for words in members]
    if len(classes) == 1:
        return Tree.of(classes[0])
    counts = np.asarray(np.bincount(class_of, np.maximum(corpus.counts, 1)), np.float64)
    with one_blas_thread():
        return Tree.of(_branch_of_classes(classes, _predecessors(corpus, class_of), counts, ranks))


def add_words(branch: Branch, words: list[int], ranks: Ranks) -> None:
    """If the branch has no room for them, they go into a new group, whose place its rarest word gives up."""
    everyone = sorted([*branch.words, *words], key=ranks.by_count)
    room = MOST_CHILDREN - len(branch.branches)
    branch.words = everyone if len(everyone) <= room else everyone[: room - 1]
    if len(everyone) > room:
        branch.branches.append(_branch_of_words(GROUP, everyone[room - 1 :], ranks))


def _branch_of_words(kind: int, words: Sequence[int], ranks: Ranks) -> Branch:
    """The most frequent hang from it. The others are grouped in alphabetical order, so that a group shares stems."""
    words = sorted(words, key=ranks.by_count)
    if len(words) <= MOST_CHILDREN:
        return Branch(kind, words)
    groups = min(math.ceil((len(words) - MOST_CHILDREN) / (MOST_CHILDREN - 1)), _MOST_GROUPS)
    own = MOST_CHILDREN - groups
    parts = np.array_split(sorted(words[own:], key=ranks.by_spelling), groups)
    return Branch(kind, words[:own], [_branch_of_words(GROUP, part.tolist(), ranks) for part in parts])


def _branch_of_classes(classes: list[Branch], features: csr_array, counts: Doubles, ranks: Ranks) -> Branch:
    """Classes that follow the same ones go together. A class of one word is just that word."""
    if len(classes) > MOST_CHILDREN:
        room = _PANEL if len(classes) <= _PANEL * MOST_CHILDREN else MOST_CHILDREN
        clusters = min(math.ceil(len(classes) / room), MOST_CHILDREN)
        cluster_of = _balanced_k_means(features, counts, clusters, max(room, math.ceil(len(classes) / clusters)))
        parts = [np.flatnonzero(cluster_of == cluster) for cluster in np.unique(cluster_of)]
        classes = [
            _branch_of_classes([classes[c] for c in part], features[part], counts[part], ranks) for part in parts
        ]
    if len(classes) == 1:
        return classes[0]
    lone = [branch.words[0] for branch in classes if _is_one_word(branch)]
    return Branch(CLASSES, sorted(lone, key=ranks.by_count), [each for each in classes if not _is_one_word(each)])


def _is_one_word(branch: Branch) -> bool:
    return len(branch.words) == 1 and not branch.branches


def _predecessors(corpus: Corpus, class_of: NDArray[np.int32]) -> csr_array:
    """For each class, the square roots of its shares of the classes one word before it, and then two words before."""
    shape, parts = (class_of.max() + 1,) * 2, []
    for distance in (1, 2):
        pairs = csr_array(shape, dtype=np.float32)
        for start in range(0, len(corpus.tokens), CHUNK):
            classes = class_of[corpus.tokens[start : start + CHUNK + distance]]
            later, earlier = classes[distance:], classes[:-distance]
            pairs += csr_array((np.ones(len(later), np.float32), (later, earlier)), shape=shape)
        parts.append(pairs.multiply(1 / np.maximum(pairs.sum(1), 1)[:, None]))
    return csr_array(hstack(parts, dtype=np.float32)).sqrt()


def _balanced_k_means(points: csr_array, weights: Doubles, clusters: int, room: int) -> Numbers:
    """The cluster of each point. None has more than `room`. The heaviest points are the first centres."""
    points = points[:, np.unique(points.indices)]  # centres are dense, and a file can have a class for every word
    centres = points[np.argsort(-weights, kind="stable")[:clusters]].toarray()
    cluster_of = np.zeros(len(weights), np.intp)
    for _ in range(_ROUNDS):
        distances = (centres**2).sum(1) - 2 * points @ centres.T  # squared, less what is the same for all centres
        regrets = weights * (np.median(distances, 1) - distances.min(1))
        sizes = np.zeros(clusters, np.intp)
        for point in np.argsort(-regrets, kind="stable"):
            cluster_of[point] = np.where(sizes < room, distances[point], np.inf).argmin()
            sizes[cluster_of[point]] += 1
        shares = (cluster_of == np.arange(clusters)[:, None]) * np.sqrt(weights, dtype=np.float32)
        centres = shares @ points / np.maximum(shares.sum(1, keepdims=True), 1)
    return cluster_of
