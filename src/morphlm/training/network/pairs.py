"""The pairs of words that end histories often enough to have a vector of their own."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from morphlm.blocks import blocks
from morphlm.text.corpus import CHUNK, Corpus
from morphlm.training.ngrams.counting import NgramCounter
from morphlm.training.recipe import Recipe

MOST_PAIRS = 1_000_000


def frequent_pairs(corpus: Corpus, recipe: Recipe) -> NDArray[np.int64]:
    """A row for each, older word first. The rows are sorted."""
    if recipe.order == 2:  # a history of one word has no pair
        return np.empty((0, 2), np.int64)
    counter = NgramCounter(corpus.with_beginnings(corpus.tokens), len(corpus.words) + 1)
    counter.keep(lambda block: np.ones(len(block.count), np.bool_))
    counter.lengthen()
    least = counter.least_count(recipe.pairs_from, MOST_PAIRS)
    pairs = counter.keep(lambda block: (block.count >= least) & (block.last != corpus.end))
    return np.stack([pairs.history, pairs.last], 1, dtype=np.int64)


def pairs_before(corpus: Corpus, pairs: NDArray[np.int64] | None) -> NDArray[np.int32]:
    """For each token, the row of the pair before it, or -1. Empty for a linear network, whose `pairs` are None."""
    if pairs is None:
        return np.empty(0, np.int32)
    begin, found = len(corpus.words), np.empty(len(corpus.tokens), np.int32)
    numbers = csr_array((np.arange(1, len(pairs) + 1, dtype=np.int32), tuple(pairs.T)), shape=(begin + 1, begin + 1))
    for block in blocks(len(found), CHUNK):
        before = corpus.tokens.take(np.arange(block.start - 2, block.stop - 1), mode="wrap")
        before[before == corpus.end] = begin  # no pair ends so, and a sentence's first word has none
        found[block] = np.ravel(numbers[before[:-1], before[1:]]) - 1
    return found
