"""Which lines a trial goes without, and which held-out sentences it can be measured on."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from morphlm.text.corpus import Corpus
from morphlm.text.sentences import split_words
from morphlm.training.data.line_index import LineIndex, Mask

_FEWEST_HELD_OUT, _ENOUGH_HELD_OUT, MOST_HELD_OUT = 100, 2000, 50_000  # tokens
_LONGEST_RUN = 2000
_FOLDS = 5
_SMALL_LINES, _SMALL_TOKENS = 2000, 50_000
_LONGEST_OF_LIST, _LONGEST_PUNCTUATED = 13, 8  # tokens a line, on average
_SENTENCE_ENDS = (".", "?", "!", '"')
_FEWEST_SINGLE = 0.1  # of the lines


def is_small(lines: LineIndex, among: Mask) -> bool:
    """Whether these lines are few enough to be learnt several times over."""
    return bool(np.count_nonzero(among) <= _SMALL_LINES and lines.sizes[among].sum() <= _SMALL_TOKENS)


def is_phrase_list(lines: LineIndex) -> bool:
    """Whether the text is a few short lines, such as commands or names. Unlike prose, those will be said again."""
    corpus = lines.corpus
    if len(lines) > corpus.counts[corpus.end] or not is_small(lines, lines.is_first):
        return False
    last_words = corpus.tokens[lines.bounds[1:][lines.is_first] - 2]
    is_punctuated = np.mean([corpus.words[word].endswith(_SENTENCE_ENDS) for word in last_words]) > 0.5
    return bool(lines.sizes[lines.is_first].mean() <= (_LONGEST_PUNCTUATED if is_punctuated else _LONGEST_OF_LIST))


def is_multiplied(lines: LineIndex) -> bool:
    """Whether nearly every line has copies. Those were made on purpose, and tell nothing about new lines."""
    return bool(np.mean(lines.copies == 1) < _FEWEST_SINGLE)


def lines_to_learn(lines: LineIndex, is_counted: bool) -> Mask:
    """The network's. It would learn a multiplied text by heart within an epoch, so there the counts take the copies."""
    return lines.is_first if is_counted and is_multiplied(lines) else np.ones(len(lines), np.bool_)


def trials_of(lines: LineIndex, small: bool, seed: int) -> list[Mask]:
    """What each trial holds out. A small text may need several, and a single line allows none."""
    units = lines_to_learn(lines, is_counted=True)  # in a multiplied text, a line goes with all its copies
    sizes = lines.sizes[units]
    if small:
        trials = _folds(sizes, is_phrase_list(lines), seed)
    else:
        tokens = int(sizes.sum())
        size = min(max(tokens // 50, min(tokens // 10, _ENOUGH_HELD_OUT)), MOST_HELD_OUT)
        trials = [_runs(sizes, size, _LONGEST_RUN, seed)]
    masks = [_of_lines(lines, units, held) for held in trials]
    return [mask for mask in masks if mask.any() and not mask.all()]


def held_out_runs(lines: LineIndex, size: int, run: int, seed: int) -> Mask:
    """About `size` tokens, in runs of about `run`."""
    return _fair_share(lines, _runs(lines.sizes, size, run, seed))


def without_most_repeats(corpus: Corpus, held: Sequence[str]) -> list[str]:
    """`held` with so few sentences of `corpus` that they make up at most half of its tokens.

    Repeats reward learning by heart, and counts most of all. Some stay, since real text does repeat itself. If too
    little is left to judge by, nothing is.
    """
    if not held:
        return []
    sizes = np.array([len(split_words(sentence)) + 1 for sentence in held])
    repeated = LineIndex(corpus).has(held)
    kept = ~repeated | (np.cumsum(sizes * repeated) <= sizes[~repeated].sum())
    return list(compress(held, kept)) if sizes[kept].sum() >= _FEWEST_HELD_OUT else []


def _of_lines(lines: LineIndex, units: Mask, held: Mask) -> Mask:
    if units.all():
        return _fair_share(lines, held)
    return np.isin(lines.original, np.flatnonzero(units)[held])


def _runs(sizes: NDArray[np.int64], size: int, run: int, seed: int) -> Mask:
    """A run from the middle half of each of some equal parts, as the ends of a text are often unlike the rest.

    Single lines would share their topic with the training lines beside them, and so reward learning by heart.
    """
    starts, parts = np.cumsum(sizes) - sizes, max(1, size // run)
    middles = (np.arange(parts) + np.random.default_rng(seed).uniform(0.25, 0.75, parts)) * sizes.sum() / parts
    held = np.zeros(len(sizes), np.bool_)
    for first, last in np.searchsorted(starts, middles[:, None] + np.array([-0.5, 0.5]) * size / parts):
        held[first : max(last, first + 1)] = True
    held[-1] = False
    return held


def _folds(sizes: NDArray[np.int64], singly: bool, seed: int) -> list[Mask]:
    """As many equal parts as it takes to judge by. A list is often sorted, so its lines are dealt out `singly`."""
    rng, numbers = np.random.default_rng(seed), np.arange(len(sizes))
    places = rng.permutation(numbers) if singly else np.roll(numbers, rng.integers(len(sizes)))
    parts = min(max(_FOLDS, int(sizes.sum()) // _ENOUGH_HELD_OUT), len(sizes))
    needed = min(-(-_ENOUGH_HELD_OUT * parts // int(sizes.sum())), parts)
    return [places * parts // len(sizes) == fold for fold in range(needed)]


def _fair_share(lines: LineIndex, held: Mask) -> Mask:
    """Gives back the copies of a line that are beyond its share, so that the trial learns how frequent it is."""
    numbers = np.flatnonzero(held)
    numbers = numbers[np.argsort(lines.original[numbers], kind="stable")]
    originals = lines.original[numbers]
    earlier = np.arange(len(numbers)) - np.searchsorted(originals, originals)
    fair = np.zeros_like(held)
    fair[numbers] = earlier < held.mean() * lines.copies[numbers]
    return fair
