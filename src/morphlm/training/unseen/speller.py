"""Kneser-Ney over the letters of the vocabulary, each word once, as the automaton of src/core/speller.h."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from morphlm.models._core import COSTS_PER_NAT
from morphlm.models.clbl_file import SPELLER_NODE
from morphlm.training.ngrams import NgramCounter
from morphlm.training.smoothing import count_ngrams, estimate

_ORDER = 8
_LONGEST_WORD = 40  # letters; what is longer is not a word form
MOST_SPELT = 400_000
_MOST_LETTERS = 60_000
_LONGEST_ENDING = 5
_FEWEST_SHARING = 8  # words that make an ending
_MOST_ENDINGS = 512
# Nats against a word with no accent at all. Plain letters are the commoner, so by likelihood alone a word that has lost
# its accents too often beats the word itself.
_WITHOUT_ACCENTS = 1.5


@dataclass(frozen=True)
class Automaton:
    nodes: NDArray[np.void]
    alphabet: NDArray[np.uint32]  # as src/core/speller.h has it
    endings: int


def estimate_speller(words: Sequence[str]) -> Automaton:
    text, alphabet = _as_letters(words)
    begin = len(alphabet) + 1
    levels = count_ngrams(NgramCounter(text, begin + 1), [0] * _ORDER)
    starts = np.cumsum([0, 1, *(len(level.counts) for level in levels)])  # of each length from 0, and the end
    nodes = np.zeros(starts[-1] + 1, SPELLER_NODE)
    parents = np.concatenate([level.history + start for level, start in zip(levels, starts, strict=False)])
    nodes["children"] = np.searchsorted(parents, np.arange(len(nodes))) + 1
    nodes["suffix"][1:-1] = np.concatenate([level.suffix + start for level, start in zip(levels, starts, strict=False)])
    nodes["letter"][1:-1] = np.concatenate([level.last for level in levels])
    for (first, last), (probabilities, back_offs) in zip(pairwise(starts[1:]), estimate(levels), strict=True):
        nodes["cost"][first:last] = _costs(probabilities)
        nodes["back_off"][first:last] = 0 if back_offs is None else _costs(back_offs)
    met_once = np.count_nonzero(levels[0].counts[1:] == 1)
    nodes["back_off"][0] = _costs(np.array(min((met_once + 1e-4) / levels[0].counts.sum(), 0.02)))
    nodes["cost"][0] = round(_WITHOUT_ACCENTS * COSTS_PER_NAT)
    accented = [any(map(unicodedata.combining, unicodedata.normalize("NFD", chr(code)))) for code in alphabet.tolist()]
    return Automaton(nodes, 2 * alphabet + np.array(accented, np.uint32), _mark_endings(nodes, starts))


def _as_letters(words: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
    """A text in which each word is a sentence, and the code point of each letter from 1 on."""
    forms = [word for word in words if len(word) <= _LONGEST_WORD] or ["a"]
    forms = forms[:: 1 + len(forms) // MOST_SPELT]
    codes = np.frombuffer("".join(forms).encode("utf-32-le"), "<u4")
    distinct, counts = np.unique(codes, return_counts=True)
    alphabet = np.sort(distinct[np.argsort(-counts, kind="stable")[:_MOST_LETTERS]]).astype(np.uint32)
    letters = np.searchsorted(alphabet[:-1], codes).astype(np.int32) + 1
    bounds = np.cumsum([0, *map(len, forms)])
    return np.insert(letters, np.repeat(bounds, 2)[1:-1], [len(alphabet) + 1, 0] * len(forms)), alphabet


def _costs(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rounded up, so that no loop of letters is free and the weights of all strings have a sum."""
    return np.asarray(np.clip(np.ceil(-np.log(probabilities) * COSTS_PER_NAT - 1e-9), 0, 255))


def _mark_endings(nodes: NDArray[np.void], starts: NDArray[np.int64]) -> int:
    """Gives each n-gram that ends a word its ending: its longest end that many words share. Returns their number."""
    suffix, is_last = nodes["suffix"].astype(np.intp), nodes["letter"] == 0
    is_last[[0, -1]] = False
    lengths = [np.flatnonzero(is_last[first:last]) + first for first, last in pairwise(starts[1:])]
    sharing = np.zeros(len(nodes))  # words that differ in their last letters
    for rows in reversed(lengths):
        sharing[rows] = np.maximum(sharing[rows], 1)
        np.add.at(sharing, suffix[rows], sharing[rows])
    short = np.concatenate(lengths[1 : _LONGEST_ENDING + 1])
    short = short[np.argsort(-sharing[short], kind="stable")[: _MOST_ENDINGS - 1]]
    ending = np.zeros(len(nodes), np.intp)  # 0 takes all that has no other
    chosen = short[sharing[short] >= _FEWEST_SHARING]
    ending[chosen] = np.arange(1, len(chosen) + 1)
    for rows in lengths[1:]:
        ending[rows] = np.where(ending[rows] > 0, ending[rows], ending[suffix[rows]])
    nodes["suffix"][is_last] = ending[is_last]
    return len(chosen) + 1
