"""Finds word classes by the exchange algorithm."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from morphlm.progress import Progress
from morphlm.text.corpus import CHUNK, Corpus
from morphlm.training._trainer import Exchange
from morphlm.training.recipe import Recipe

_PASSES = 10
_HEAVY_ONE_IN = 4  # of as many units as there are classes, the commonest change a class too much for proposals
_UNITS_A_CLASS = 8  # moved before the table of proposals is renewed
_LONGEST_ENDING = 4
FEWEST_SHARING = 5  # rare words with one ending that make a group


def exchange_classes(
    corpus: Corpus, classes: int, recipe: Recipe, progress: Progress, threads: int = 1
) -> NDArray[np.int32]:
    """The class of each word, which does not depend on the threads."""
    unit_of = _units(corpus, classes, recipe)
    sizes = np.bincount(unit_of)
    following = _bigrams(corpus, unit_of)
    matrices = [
        (m.indptr.astype(np.int64), m.indices.astype(np.int32), m.data) for m in (following, following.T.tocsr())
    ]
    class_of = np.arange(len(sizes), dtype=np.int32) % classes
    penalty = recipe.class_size_penalty * classes / len(unit_of)
    exchange = Exchange(matrices[0], matrices[1], sizes, classes, penalty, class_of)
    heavy, step = classes // _HEAVY_ONE_IN, _UNITS_A_CLASS * classes
    with ThreadPoolExecutor(threads) as pool:
        for done in range(_PASSES):
            exchange.improve(0, heavy, anywhere=True)
            for first, last in pairwise([*range(heavy, len(sizes), step), len(sizes)]):
                exchange.tabulate()
                bounds = np.linspace(first, last, 4 * threads + 1, dtype=int)
                list(pool.map(exchange.propose, bounds[:-1], bounds[1:]))
                exchange.improve(first, last, anywhere=False)
                progress("finding classes", (done + first / len(sizes)) / _PASSES, "")
    return class_of[unit_of]


def endings_of(word: str) -> list[str]:
    """The longest first, down to the empty one."""
    return [word[start:] for start in range(max(len(word) - _LONGEST_ENDING, 0), len(word) + 1)]


def _units(corpus: Corpus, classes: int, recipe: Recipe) -> NDArray[np.intp]:
    """Numbers the groups of words that share a class, most frequent first.

    A rare word placed by its own one or two contexts lands in a class that fits only those. So rare words are
    placed together with the others of the same ending.
    """
    rare = corpus.counts < recipe.clustered_from
    words = [word for word, is_rare in zip(corpus.words, rare, strict=True) if is_rare]
    sharing = Counter(ending for word in words for ending in endings_of(word))
    endings: dict[str, int] = {}
    unit_of = np.arange(len(rare))
    for number, word in zip(np.flatnonzero(rare).tolist(), words, strict=True):
        ending = next((each for each in endings_of(word) if sharing[each] >= FEWEST_SHARING), "")
        unit_of[number] = endings.setdefault(ending, number)
    unit_of = np.unique(unit_of, return_inverse=True)[1]
    if unit_of.max() < 2 * classes:
        unit_of = np.arange(len(rare))
    by_frequency = np.argsort(-np.bincount(unit_of, corpus.counts), kind="stable")
    return np.argsort(by_frequency)[unit_of]


def _bigrams(corpus: Corpus, unit_of: NDArray[np.intp]) -> csr_array:
    shape = (unit_of.max() + 1,) * 2
    total = csr_array(shape, dtype=np.int64)
    for start in range(0, len(corpus.tokens), CHUNK):
        units = unit_of[corpus.tokens[start : start + CHUNK + 1]]
        total += csr_array((np.ones(len(units) - 1, np.int64), (units[:-1], units[1:])), shape=shape)
    return total
