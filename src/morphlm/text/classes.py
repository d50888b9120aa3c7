"""Word classes that other tools found: brown-cluster's `paths`, and the `word class` lists of mkcls and Joshua."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from morphlm.engine._terms import names_columns
from morphlm.errors import InputError, quote
from morphlm.text.detection.column_headers import note_header
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import split_words


def read_classes(path: StrPath) -> dict[str, str]:
    """The name of each word's class."""
    rows = [(number, line, fields) for number, line in read_lines(path) if (fields := split_words(line))]
    if not rows:
        raise InputError(path, None, "is empty")
    if _has_header([fields for _, _, fields in rows]):
        note_header(path, *rows.pop(0)[:2])
    classes: dict[str, str] = {}
    for number, line, fields in rows:
        match fields:
            case [first, *_] if first.startswith(";KategProblem"):
                raise InputError(
                    path, number, "this is mkcls's .cats file. Give its other file, of `word class` lines."
                )
            case [name, word, count] if not name.strip("01") and count.isdigit():
                pass
            case [word, name]:
                pass
            case _:
                raise InputError(path, number, f"expected `word class` or `bits word count`, found {quote(line)}")
        if classes.setdefault(word, name) != name:
            raise InputError(path, number, f"{quote(word)} is in two classes. Does the word come first on each line?")
    return classes


def _has_header(rows: list[list[str]]) -> bool:
    """Usual names for the columns, or a word at the head of a column of numbers."""
    first, *others = rows
    if not others or any(fields[-1] == first[-1] for fields in others):
        return False
    numbered = all(fields[-1].lstrip("-").isdigit() for fields in others) and first[-1][0].isalpha()
    return names_columns(first) or (numbered and len(first) == len(others[0]))


def assign_classes(words: Sequence[str], classes: Mapping[str, str]) -> NDArray[np.int32]:
    """Number the classes of `words`. Those with none are sorted by their endings into new classes of about √V words."""
    numbers: dict[str, int] = {}
    class_of = np.array([numbers.setdefault(classes[w], len(numbers)) if w in classes else -1 for w in words], np.int32)
    left = sorted(np.flatnonzero(class_of < 0).tolist(), key=lambda number: words[number][::-1])
    class_of[left] = len(numbers) + np.arange(len(left)) // math.isqrt(len(words))
    return class_of
