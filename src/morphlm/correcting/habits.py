"""Learns a writer's usual mistakes from pairs of wrong and right text."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from math import log
from typing import TypedDict
from unicodedata import normalize

from rapidfuzz.distance import Levenshtein

from morphlm.errors import InputError
from morphlm.text.files import StrPath, read_lines

Pairs = StrPath | Iterable[tuple[str, str]]

_WORD = re.compile(r"[^\W\d_]+")
_MOST_LETTERS = 3  # on either side of a habit
_MOST_HABITS = 1000
_PRIOR_MISTAKES, _PRIOR_PLACES, _PRIOR_WORDS = 10, 5, 20  # so that a few pairs prove little


class Habit(TypedDict):
    typed: bytes
    meant: bytes
    cost: float


def habits_in(pairs: Pairs) -> list[Habit]:
    """A habit is the cheaper, the more of the mistakes it is, and the fewer places there were to make it."""
    mistakes, right_words = Counter[tuple[str, str]](), list[str]()
    for pair in _read_pairs(pairs) if isinstance(pairs, str | os.PathLike) else pairs:
        wrong, right = (_WORD.findall(normalize("NFC", text).lower()) for text in pair)
        right_words += right
        for edit in Levenshtein.editops(wrong, right):
            if edit.tag == "replace":
                mistakes.update(_mistakes_in(wrong[edit.src_pos], right[edit.dest_pos]))
    text, habits = " ".join(right_words), []
    for (typed, meant), count in mistakes.most_common(_MOST_HABITS):
        share = (count - 0.5) / (mistakes.total() + _PRIOR_MISTAKES)
        places_per_word = (text.count(meant) + _PRIOR_PLACES) / (len(right_words) + _PRIOR_WORDS)
        habits.append(Habit(typed=typed.encode(), meant=meant.encode(), cost=max(log(places_per_word / share), 0)))
    return habits


def _mistakes_in(wrong: str, right: str) -> Iterator[tuple[str, str]]:
    """What lies between the runs of letters that agree. A missing or extra letter comes with its neighbour."""
    if 2 * Levenshtein.distance(wrong, right) > max(len(wrong), len(right)) + 1:
        return
    start = right_start = 0
    for block in Levenshtein.opcodes(wrong, right).as_matching_blocks():
        typed, meant = wrong[start : block.a], right[right_start : block.b]
        if bool(typed) != bool(meant):
            before, after = (wrong[start - 1], "") if start else ("", wrong[block.a])
            typed, meant = before + typed + after, before + meant + after
        if typed and max(len(typed), len(meant)) <= _MOST_LETTERS:
            yield typed, meant
        start, right_start = block.a + block.size, block.b + block.size


def _read_pairs(path: StrPath) -> list[tuple[str, str]]:
    pairs = []
    for number, line in read_lines(path):
        fields = line.strip().split("\t")
        if len(fields) == 2:
            pairs.append((fields[0], fields[1]))
        elif line.strip():
            raise InputError(path, number, f"expected wrong text, a tab and right text, found {len(fields) - 1} tabs")
    if not pairs:
        raise InputError(path, None, "is empty")
    return pairs
