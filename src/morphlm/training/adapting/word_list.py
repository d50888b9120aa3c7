"""Reads the list of `--words`: a word on each line."""

import logging

from morphlm.engine._terms import read_words
from morphlm.errors import InputError
from morphlm.text.files import StrPath
from morphlm.text.listed_entries import read_list
from morphlm.text.sentences import BEGIN, END, UNKNOWN

log = logging.getLogger(__name__)

_MARKERS = (BEGIN, END, UNKNOWN)


def read_word_list(path: StrPath) -> list[str]:
    """The distinct words, bare. Blank lines, comments, a header and the three markers are skipped."""
    entries = read_list(path, read_words)
    if any(has_number for _, has_number in entries):
        log.info(f"{path}: the numbers beside the words are not used")
    words = [word for word in dict.fromkeys(text for text, _ in entries) if word not in _MARKERS]
    if not words:
        raise InputError(path, None, "has no words")
    return words
