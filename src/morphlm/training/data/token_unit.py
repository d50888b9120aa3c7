"""Tells from a text's tokens whether they are words, pieces of words or letters, however they came to be cut."""

from typing import Literal

import numpy as np

from morphlm.training.data.line_index import LineIndex

Unit = Literal["words", "pieces", "letters"]

_MOST_LETTERS = 200  # that make up nearly all of a text; Chinese has more, and its characters behave like pieces
_FEWEST_PIECES = 14  # in an average line


def unit_of(lines: LineIndex, cut: bool = False) -> Unit:
    """`cut` says that the tokens are known not to be words. Copies of a line would make every token look frequent."""
    corpus = lines.corpus if lines.is_first.all() else lines.take(lines.is_first)
    counts = corpus.counts.copy()
    counts[[corpus.end, corpus.unknown]] = 0
    shares = counts / max(counts.sum(), 1)
    lengths = np.array([len(word) for word in corpus.words])
    marked = np.array([word.startswith(("▁", "Ġ", "##")) or word.endswith("@@") for word in corpus.words])
    if shares[lengths == 1].sum() > 0.75:
        return "letters" if np.sort(shares)[-_MOST_LETTERS:].sum() > 0.98 else "pieces"
    # In prose of any size, over a third of the different words are rare, and a tokeniser makes no rare pieces. Nor has
    # a grammar of commands any rare words, but its lines are short.
    is_long = counts.sum() > _FEWEST_PIECES * corpus.counts[corpus.end]
    closed = is_long and np.mean(counts <= 3) < 0.15 and shares @ lengths < 4
    return "pieces" if cut or closed or shares @ marked > 0.05 else "words"
