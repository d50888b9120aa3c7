"""Counts for a text that is too short to hold any out. A few steps of gradient descent would hardly learn its lines."""

import numpy as np

from morphlm.models.backend import Backend
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import encode
from morphlm.training.adapting.vocabulary import Extended
from morphlm.training.stored.ngrams import Level, Ngrams

_DISCOUNT = 0.5
_LEAST_EXPECTED = 3  # occurrences of a history, which keep room for other words after one that is new


def counted_with_old_text(corpus: Corpus, old: Backend, extended: Extended) -> Ngrams:
    """Each n-gram gets about the share of its history that it would have if both texts were counted together.

    So a new line is about as likely as a line of the old text, and a frequent history hardly changes. How often the old
    text had a history is estimated by the `old` model. The corpus has the words of `extended`.
    """
    begin, text = len(corpus.words), corpus.with_beginnings(corpus.tokens).astype(np.int64)
    probability = np.zeros(len(text))
    sentences = list(map(encode, corpus.sentences(corpus.tokens)))
    probability[text != begin] = 10.0 ** old.score_sentences(sentences).log10

    # At each place, the n-gram that ends there and its expected count. `places` are those that have one so long.
    of_words = np.append(extended.tables.counts, extended.tables.counts[corpus.end])
    ngram, expected = text, of_words[text].astype(np.float64)
    places, shorter = np.flatnonzero(text != begin), begin + 1
    gammas, levels = [], []
    for length in range(2, old.order + 1):
        if not len(places):
            break
        oldest = text[places - length + 1]
        keys = ngram[places] * (begin + 1) + oldest
        _, first, numbers, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        at = places[first]
        weights = (counts - _DISCOUNT) / (expected[at - 1] + _LEAST_EXPECTED)
        totals = 1 + np.bincount(ngram[at - 1], weights, shorter)
        gammas.append(1 / totals)
        levels.append((ngram[at], oldest[first], weights / totals[ngram[at - 1]]))

        ngram, shorter = np.zeros_like(text), len(first)
        ngram[places] = numbers
        expected = np.roll(expected, 1) * probability
        places = places[oldest != begin]
    gammas.append(np.ones(shorter))
    return Ngrams(gammas[0], [Level(*level, gamma) for level, gamma in zip(levels, gammas[1:], strict=True)])
