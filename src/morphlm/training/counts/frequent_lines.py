"""Lines that a text repeats get at least their share of it.

Held-out text teaches that an n-gram which comes back within one passage says little. That is wrong of a phrase that was
written out twenty times so that it would be learnt.
"""

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl_file import Floats
from morphlm.text.corpus import Corpus
from morphlm.training.counts.statistics import Statistics
from morphlm.training.counts.weighting import Doubles, totals
from morphlm.training.data.held_out import is_phrase_list
from morphlm.training.data.line_index import LineIndex
from morphlm.training.ngrams.counting import NONE

FEWEST_COPIES = 3
_DISCOUNT, _DISCOUNT_OF_LIST = 0.5, 1.0  # taken from each line's copies, for the lines that have not been seen
_ROUNDS = 8


class FrequentLines:
    def __init__(self, stats: Statistics, corpus: Corpus, fewest: int = FEWEST_COPIES) -> None:
        lines = LineIndex(corpus)
        is_chosen = lines.is_first & (lines.copies >= fewest)
        text = corpus.with_beginnings(lines.take(is_chosen).tokens)
        uses = np.zeros(len(stats.count) + 1, np.int32)  # the last place takes NONE
        if is_chosen.any():
            for _, ngrams in stats.find(text):
                np.add.at(uses, ngrams, np.int32(1))
        self.used = np.flatnonzero(uses[:-1])  # all their n-grams
        self.longest = self.used[stats.is_longest(self.used)]  # those that have the whole history of their last word
        discount = _DISCOUNT_OF_LIST if is_phrase_list(lines) else _DISCOUNT
        discounted = stats.count[self.longest] - discount * uses[self.longest]
        self.least = discounted / stats.count[stats.history[self.longest]]  # the probability that each must get

    def raised(self, stats: Statistics, g: Floats) -> Floats:
        """`g` has a weight for every n-gram of `stats`. The other words after a history give way in proportion."""
        if not len(self.longest):
            return g
        longer = slice(stats.words, None)
        z = totals(stats.history[longer], g[longer], len(g))
        p = _probabilities(stats, self.longest, g, z)
        histories, after = np.unique(stats.history[self.longest], return_inverse=True)
        left = np.ones(len(histories))  # the share of their probability that the other words keep
        for _ in range(_ROUNDS):
            is_short = self.least > left[after] * p
            wanted, had = (np.bincount(after, is_short * part) for part in (self.least, p))
            left = (1 - wanted) / (1 - had)
        g = g.copy()
        g[self.longest] += np.maximum(self.least / left[after] - p, 0) * z[histories][after]
        return g


def _probabilities(stats: Statistics, ngrams: NDArray[np.intp], g: Floats, z: Doubles) -> Doubles:
    """Of the last words of n-grams that have their whole history."""
    counted, rest, at = np.zeros(len(ngrams)), np.ones(len(ngrams)), ngrams.copy()
    for _ in stats.lengths():
        going = stats.history[at] != NONE
        rest[going] /= z[stats.history[at[going]]]
        counted[going] += rest[going] * g[at[going]]
        at[going] = stats.suffix[at[going]]
    return np.asarray(counted + rest * np.exp(-stats.loss[ngrams]))
