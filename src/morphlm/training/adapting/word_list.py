"""Reads the list of `--words`: a word on each line."""

import re

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import BEGIN, END, UNKNOWN, refuse_model, split_words
from morphlm.text.settings import TextSettings

_HEADER = re.compile(r"(words?|tokens?|terms?|names?|lemmas?|entry|vocab|vocabulary):?", re.IGNORECASE)
_CELLS = re.compile(r'[^\W\d_].*[,;|]|[,;|].*[^\W\d_]|^".*\w.*"$')
_NO_SEPARATOR = re.compile(r"&#?\w+;|^\d+,\d+")  # an escape of Moses's, or a decimal comma
_MARKERS = (BEGIN, END, UNKNOWN)


def read_word_list(path: StrPath, settings: TextSettings) -> list[str]:
    """The distinct tokens that `settings` make of the words. Blank lines and the three markers are skipped.

    An odd token may hold a comma, so the file is taken for a table, and refused, only if most of its lines do.
    """
    lines = [(number, line.strip()) for number, line in read_lines(path) if line.strip()]
    for number, first in lines[:1]:
        refuse_model(path, first)
        if _HEADER.fullmatch(first):
            reason = f"{quote(first)} may be a header. Remove it, or move it down if it is one of the words."
            raise InputError(path, number, reason)
    cells = [(number, line) for number, line in lines if _CELLS.search(_NO_SEPARATOR.sub("", line))]
    several = [(number, line) for number, line in lines if len(split_words(line)) > 1]
    if faults := several or (cells if 2 * len(cells) >= len(lines) else []):
        advice = "Keep only the column of words, without quotes, and give phrases as TEXT."
        raise InputError(path, faults[0][0], f"expected one word, found {quote(faults[0][1])}. {advice}")
    tokens = (token for _, word in lines if word not in _MARKERS for token in split_words(settings.apply(word)))
    if not (words := [token for token in dict.fromkeys(tokens) if token not in _MARKERS]):
        raise InputError(path, None, "has no words")
    return words
