"""Reads the list of `--words`: a word on each line."""

import logging

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath
from morphlm.text.listed_entries import read_entries, row_of_table, unquoted
from morphlm.text.sentences import BEGIN, END, UNKNOWN

log = logging.getLogger(__name__)

_MARKERS = (BEGIN, END, UNKNOWN)


def read_word_list(path: StrPath) -> list[str]:
    """The distinct words, bare. Blank lines, comments, a header and the three markers are skipped."""
    entries = read_entries(path)
    if any(entry.number for entry in entries):
        log.info(f"{path}: the numbers beside the words are not used")
    several = (entry for entry in entries if len(entry.text.split()) > 1)
    if wrong := next(several, None) or row_of_table(entries, ",;|"):
        advice = "Keep only the column of words, and give phrases as TEXT."
        raise InputError(path, wrong.line, f"expected one word, found {quote(wrong.text)}. {advice}")
    words = [word for word in dict.fromkeys(unquoted(entry.text) for entry in entries) if word not in _MARKERS]
    if not words:
        raise InputError(path, None, "has no words")
    return words
