"""Moves a model's biases toward the word frequencies of the new text, which gradient steps would take long to do."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from morphlm.training.adapting.vocabulary import Extended

_LARGEST_SHARE, _TOKENS_FOR_HALF = 0.4, 8000
LISTED_OCCURRENCES = 3  # that a listed word gains
_TIMES_AS_LIKELY = 3  # at least, as a new word was while it was unseen
_MOST_GAINED = 0.03  # of all probability, by either rule


def with_frequencies(
    extended: Extended, counts: NDArray[np.int64], listed: NDArray[np.bool_], share: float
) -> Extended:
    """The model in which the words of a text with these `counts` have a `share` of the unigram distribution.

    The `listed` words gain a little each, and so do new words that the text lacks.
    """
    tables, new = extended.tables, extended.is_new
    before, listed = np.where(new, 0, extended.unigram), listed | (new & (counts == 0))
    gains = [LISTED_OCCURRENCES / np.maximum(tables.counts, 1).sum() * listed, _TIMES_AS_LIKELY * extended.as_unseen]
    gained = sum(gain / max(gain.sum() / _MOST_GAINED, 1) for gain in gains)
    after = (1 - share) * (before + gained) + share * counts / max(counts.sum(), 1)
    after /= after.sum()
    layer, from_layer = tables.output_layer.reweighted(extended.unigram, after, new)
    by_word = np.log(after / extended.unigram) - from_layer
    moved = replace(tables, output_layer=layer, output_biases=(tables.output_biases + by_word).astype(np.float32))
    return replace(extended, tables=moved, unigram=after)


def share_of_text(extended: Extended, counts: NDArray[np.int64], held: NDArray[np.int32]) -> float:
    """How much of the unigram distribution a text earns: more as it grows, unless the `held` tokens call for less."""
    tokens = int(counts.sum())
    least = tokens / (tokens + int(extended.tables.counts.sum()))
    most = _LARGEST_SHARE * tokens / (tokens + _TOKENS_FOR_HALF)
    if least >= most or not len(held):
        return max(least, most)
    old, new = extended.unigram[held], counts[held] / tokens
    return float(minimize_scalar(lambda share: -np.log(old + share * (new - old)).sum(), bounds=(least, most)).x)
