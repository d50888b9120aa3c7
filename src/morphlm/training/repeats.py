"""Validation sentences that are also in the training text. They reward learning by heart, and counts most of all."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from morphlm.text.corpus import CHUNK, Corpus
from morphlm.text.sentences import split_words

log = logging.getLogger(__name__)

_FEWEST_TOKENS = 100


def without_most_repeats(corpus: Corpus, held: Sequence[str]) -> list[str]:
    """`held` with so few sentences of `corpus` that they make up at most half of its tokens.

    Some stay, since real text does repeat itself. If too little is left to judge by, nothing is.
    """
    if not held:
        return []
    sizes = np.array([len(split_words(sentence)) + 1 for sentence in held])
    repeated = _are_in(corpus, held)
    kept = ~repeated | (np.cumsum(sizes * repeated) <= sizes[~repeated].sum())
    if not kept.all():
        log.warning(
            f"{repeated.mean():.0%} of the validation sentences are also in the training text, so their perplexity "
            "flatters the model. Remove repeated lines, or give other text as --valid."
        )
    if sizes[kept].sum() < _FEWEST_TOKENS:
        return []
    return [sentence for sentence, keep in zip(held, kept, strict=True) if keep]


def _are_in(corpus: Corpus, sentences: Sequence[str]) -> NDArray[np.bool_]:
    """A sentence's fingerprint is the sum of a random number for each of its words."""
    random = np.random.default_rng(0).integers(0, 2**64, len(corpus.words), np.uint64)

    def fingerprints(tokens: NDArray[np.int32]) -> NDArray[np.uint64]:
        sums: NDArray[np.uint64] = np.cumsum(random[tokens])[tokens == corpus.end]
        return np.diff(sums, prepend=np.uint64(0))

    tokens = corpus.numbered(sentences)
    wanted, found = fingerprints(np.where(tokens < 0, corpus.unknown, tokens)), np.zeros(len(sentences), np.bool_)
    for start in range(0, len(corpus.tokens), CHUNK):  # a sentence across two chunks is missed, which does no harm
        found |= np.isin(wanted, fingerprints(corpus.tokens[start : start + CHUNK]))
    return found
