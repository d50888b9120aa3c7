"""Validation sentences that are also in the training text. They reward learning by heart, and counts most of all."""

from collections.abc import Sequence

import numpy as np

from morphlm.text.corpus import Corpus
from morphlm.text.sentences import split_words
from morphlm.training.data.line_index import LineIndex

_FEWEST_TOKENS = 100


def without_most_repeats(corpus: Corpus, held: Sequence[str]) -> list[str]:
    """`held` with so few sentences of `corpus` that they make up at most half of its tokens.

    Some stay, since real text does repeat itself. If too little is left to judge by, nothing is.
    """
    if not held:
        return []
    sizes = np.array([len(split_words(sentence)) + 1 for sentence in held])
    repeated = LineIndex.of(corpus).has(held)
    kept = ~repeated | (np.cumsum(sizes * repeated) <= sizes[~repeated].sum())
    if sizes[kept].sum() < _FEWEST_TOKENS:
        return []
    return [sentence for sentence, keep in zip(held, kept, strict=True) if keep]
