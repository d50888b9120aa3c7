"""Kaldi's words.txt, and whether an archive needs it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeVar

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import split_words

T = TypeVar("T")
Symbols = dict[str, str]  # the word of each integer

_NULL_WORDS = {"<eps>", "<s>", "</s>", "#0"}
_LABELS_SAMPLED = 200


def read_symbols(path: StrPath) -> Symbols:
    symbols: Symbols = {}
    for number, line in read_lines(path):
        if not (fields := split_words(line)):
            continue
        if len(fields) != 2 or not fields[1].isdecimal():
            raise InputError(path, number, f'expected "word integer", as in Kaldi\'s words.txt, found {quote(line)}')
        if symbols.setdefault(fields[1], fields[0]) != fields[0]:
            raise InputError(path, number, f"{fields[1]} already stands for {quote(symbols[fields[1]])}")
    if not symbols:
        raise InputError(path, None, "is empty")
    return symbols | {"0": "<eps>"}


def choose_symbols(
    path: StrPath, items: Iterator[T], labels_of: Callable[[T], Iterable[str]], symbols: Symbols | None
) -> tuple[Symbols | None, Iterator[T]]:
    """The table that an archive needs, or None if int2sym.pl has been through it; and all its items."""
    head: list[T] = []
    labels: list[str] = []
    for item in items:
        head.append(item)
        labels += labels_of(item)
        if len(labels) >= _LABELS_SAMPLED:
            break
    if not (labels and all(map(str.isdecimal, labels))):
        return None, chain(head, items)
    if symbols is None:
        raise InputError(path, None, "has integers for words. Give Kaldi's table of them, as --words words.txt.")
    return symbols, chain(head, items)


def spell(labels: Iterable[str], symbols: Symbols | None) -> tuple[str, ...]:
    """Raises ValueError."""
    try:
        words = labels if symbols is None else [symbols[label] for label in labels]
    except KeyError as error:
        raise ValueError(f"{quote(error.args[0])} is no integer of --words. Is that the decoder's words.txt?") from None
    return tuple(word for word in words if word not in _NULL_WORDS)
