"""Reads a list with an entry on each line, which may have a number beside it, as lists of hot words do."""

import re
from typing import NamedTuple

from morphlm.errors import InputError, quote
from morphlm.text.detection.column_headers import names_columns, note_header
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import refuse_model

Line = tuple[int, str]

SEPARATORS = "\t:;|,= "

_HEADER = re.compile(r"(words?|tokens?|terms?|names?|lemmas?|entry|vocab|vocabulary|hot_?words?|keywords?)", re.I)
_WEIGHTS = re.compile(r"weights?|boosts?|strengths?|scores?", re.I)
_NUMBER = re.compile(r'"?[-+]?(?:\d++(?:[.,]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"?')
_LETTER = re.compile(r"[^\W\d_]")
_NO_SEPARATOR = re.compile(r"&#?\w++;|^\d++,\d++")  # an escape of Moses's, or a decimal comma


class Entry(NamedTuple):
    line: int
    text: str
    number: str = ""  # as it is written


def read_entries(path: StrPath, separators: str = SEPARATORS) -> list[Entry]:
    """Blank lines, comments and a header are skipped. One of the `separators` may part the entries from numbers."""
    lines = [(number, line.strip()) for number, line in read_lines(path)]
    lines = [(number, line) for number, line in lines if line]
    if lines:
        refuse_model(path, lines[0][1])
    lines = [(number, line) for number, line in lines if not line.startswith("# ")]
    if len(lines) > 1 and _is_header(*(line for _, line in lines[:2])):
        note_header(path, *lines.pop(0))
    _refuse_bans(path, lines)
    return _entries_of(lines, separators)


def split_weight(line: str) -> tuple[str, str]:
    """The entry, and the number after a tab or a colon if there is one. `10:30` has none."""
    by_colon = _number_last(line, ":")
    return _number_last(line, "\t") or (by_colon if by_colon and _LETTER.search(by_colon[0]) else (line, ""))


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == '"' else text


def row_of_table(entries: list[Entry], separators: str) -> Entry | None:
    """The first entry with several cells. An odd entry may hold a comma, so there is none unless most have them."""
    plain = ((entry, _NO_SEPARATOR.sub("", entry.text)) for entry in entries)
    rows = [entry for entry, rest in plain if re.search(f"[{separators}]", rest) and _LETTER.search(rest)]
    return rows[0] if rows and 2 * len(rows) >= len(entries) else None


def _is_header(first: str, second: str) -> bool:
    fields = [unquoted(field) for field in re.split(f"[{SEPARATORS}]+", first) if field]
    if len(fields) == 1:
        return bool(_HEADER.fullmatch(fields[0]))
    if len(fields) == 2 and any(map(_HEADER.fullmatch, fields)) and any(map(_WEIGHTS.fullmatch, fields)):
        return True
    heads_numbers = any(separator in first and _number_last(second, separator) for separator in "\t;|,")
    return names_columns(fields) or (heads_numbers and len(fields) == 2 and bool(_LETTER.search(fields[1])))


def _entries_of(lines: list[Line], separators: str) -> list[Entry]:
    """A number after a tab or a colon is a weight in any case. Other separators count only if every line has one."""
    for separator in separators:
        rows = [(number, line.rstrip(separator)) for number, line in lines if line.rstrip(separator)]
        parts = ((number, _number_last(row, separator) or _number_first(row, separator)) for number, row in rows)
        entries = [Entry(number, *both) for number, both in parts if both]
        if len(entries) == len(rows) and any(_LETTER.search(entry.text) for entry in entries):
            return entries
    return [Entry(number, *split_weight(line)) for number, line in lines]


def _refuse_bans(path: StrPath, lines: list[Line]) -> None:
    """Recognisers take `word:-5` as a word to avoid."""
    for number, line in lines:
        word, _, weight = line.rpartition(":")
        if _LETTER.search(word) and weight.strip().startswith("-") and _NUMBER.fullmatch(weight.strip()):
            raise InputError(path, number, f"{quote(line)} has a weight below 0, and a list only makes words likelier")


def _number_last(line: str, separator: str) -> tuple[str, str] | None:
    """What stands before the separator and a number, and the number, if the line ends so."""
    text, _, number = map(str.strip, line.rpartition(separator))
    return (text, number) if text and _NUMBER.fullmatch(number) else None


def _number_first(line: str, separator: str) -> tuple[str, str] | None:
    """As `uniq -c` writes it. `2,5letý` and `10:30h` are words."""
    number, _, text = line.partition(separator)
    is_apart = separator.isspace() or not text[:1].isdigit()
    return (text.strip(), number) if is_apart and text.strip() and _NUMBER.fullmatch(number) else None
