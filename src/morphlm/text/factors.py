"""The factors of words: affixes of fixed lengths, or morphs. src/core/neural/factors.cc finds them in unseen words."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from morphlm.text.sentences import END, UNKNOWN

PREFIX, STEM, SUFFIX = "<", "=", ">"  # a factor's name is one of these labels, then its letters


@dataclass(frozen=True)
class Factors:
    names: list[str]
    weights: csr_array  # a row per word, a column per factor
    costs: NDArray[np.float32]  # of morphs, for segmenting unseen words; affixes need none
    prefix_lengths: Sequence[int] = ()
    suffix_lengths: Sequence[int] = ()


def affix_factors(words: Sequence[str], prefixes: Sequence[int], suffixes: Sequence[int]) -> Factors:
    """Affixes that two or more words have, weighted 1/√(their number in the word)."""

    def affixes(word: str) -> Iterable[str]:
        yield from (PREFIX + word[:length] for length in prefixes if length <= len(word))
        yield from (SUFFIX + word[-length:] for length in suffixes if length <= len(word))

    names, _, weights = _tabulate(words, affixes, 2)
    sizes = np.diff(weights.indptr)
    weights.data /= np.repeat(np.sqrt(sizes), sizes)
    return Factors(names, weights, np.empty(0, np.float32), prefixes, suffixes)


def morph_factors(words: Sequence[str], segmentation: Mapping[str, Sequence[str]]) -> Factors:
    """The labelled morphs that `segmentation` gives. A word that it lacks is one stem."""
    names, users, weights = _tabulate(words, lambda word: segmentation.get(word, [STEM + word]), 1)
    counts = users.astype(np.float32)
    return Factors(names, weights, -np.log(counts / counts.sum()))


def label_by_position(morphs: Sequence[str]) -> list[str]:
    """The longest morph is the stem; prefixes come before it and suffixes after."""
    stem = max(range(len(morphs)), key=lambda at: len(morphs[at]))
    labels = PREFIX * stem + STEM + SUFFIX * (len(morphs) - stem - 1)
    return [label + morph for label, morph in zip(labels, morphs, strict=True)]


def _tabulate(
    words: Sequence[str], factors_of: Callable[[str], Iterable[str]], least_words: int
) -> tuple[list[str], NDArray[np.int64], csr_array]:
    """The factors that are kept, how many words have each, and which."""

    def found(word: str) -> Iterable[str]:
        return () if word in (END, UNKNOWN) else factors_of(word)

    counted = Counter(factor for word in words for factor in found(word))
    users = {factor: count for factor, count in counted.most_common() if count >= least_words}
    numbers = {factor: number for number, factor in enumerate(users)}
    del counted
    columns, starts = array("i"), array("i", [0])
    for word in words:
        columns.extend(numbers[factor] for factor in found(word) if factor in numbers)
        starts.append(len(columns))
    matrix = np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(starts, np.int32)
    # The names are made anew: scattered among those that were dropped, they would keep all that memory from the system.
    names, counts = "\n".join(users), np.fromiter(users.values(), np.int64, len(users))
    del users, numbers
    return names.split("\n") if len(counts) else [], counts, csr_array(matrix, shape=(len(words), len(counts)))
