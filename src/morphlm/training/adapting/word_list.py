"""Reads the list of `--words`: a word on each line."""

import re

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import BEGIN, END, UNKNOWN, refuse_model, split_words
from morphlm.text.settings import TextSettings

_HEADER = re.compile(r"(words?|tokens?|terms?|names?|lemmas?|entry|vocab|vocabulary):?", re.IGNORECASE)
# A comma between digits, or among signs alone, is part of a token.
_CELLS = re.compile(r'[^\W\d_].*[,;|]|[,;|].*[^\W\d_]|^".*\w.*"$')


def read_word_list(path: StrPath, settings: TextSettings) -> list[str]:
    """The distinct tokens that `settings` make of the words. Blank lines and the three markers are skipped."""
    tokens: dict[str, None] = {}
    for number, line in read_lines(path):
        if not (fields := split_words(line.strip())):
            continue
        if not tokens:
            refuse_model(path, line)
            if _HEADER.fullmatch(word := " ".join(fields)):
                reason = f"{quote(word)} may be a header. Remove it, or move it down if it is one of the words."
                raise InputError(path, number, reason)
        if len(fields) > 1 or _CELLS.search(fields[0]):
            advice = "Keep only the column of words, without quotes, and give phrases as TEXT."
            raise InputError(path, number, f"expected one word, found {quote(line)}. {advice}")
        if fields[0] not in (BEGIN, END, UNKNOWN):
            tokens |= dict.fromkeys(split_words(settings.apply(fields[0])))
    if not (words := [token for token in tokens if token not in (BEGIN, END, UNKNOWN)]):
        raise InputError(path, None, "has no words")
    return words
