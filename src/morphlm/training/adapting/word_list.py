"""Reads the list of `--words`: a word on each line, which may have a number beside it, as lists of hot words do."""

import logging
import re

from morphlm.errors import InputError, quote
from morphlm.text.detection.column_headers import names_columns, note_header
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import BEGIN, END, UNKNOWN, refuse_model

log = logging.getLogger(__name__)

Line = tuple[int, str]

_MARKERS = (BEGIN, END, UNKNOWN)
_HEADER = re.compile(r"(words?|tokens?|terms?|names?|lemmas?|entry|vocab|vocabulary|hot_?words?|keywords?)", re.I)
_NUMBER = re.compile(r'"?[-+]?(?:\d++(?:[.,]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"?')
_LETTER = re.compile(r"[^\W\d_]")
_NO_SEPARATOR = re.compile(r"&#?\w++;|^\d++,\d++")  # an escape of Moses's, or a decimal comma
_SEPARATORS = "\t:;|,= "


def read_word_list(path: StrPath) -> list[str]:
    """The distinct words, bare. Blank lines, comments, a header and the three markers are skipped."""
    lines = [(number, line.strip()) for number, line in read_lines(path)]
    lines = [(number, line) for number, line in lines if line]
    if lines:
        refuse_model(path, lines[0][1])
    lines = [(number, line) for number, line in lines if not line.startswith("# ")]
    if len(lines) > 1 and _is_header(*(line for _, line in lines[:2])):
        note_header(path, *lines.pop(0))
    _refuse_bans(path, lines)
    bare = _without_numbers(lines)
    if bare != lines:
        log.info(f"{path}: the numbers beside the words are not used")
    _refuse_other_columns(path, bare)
    words = [word for word in dict.fromkeys(_unquoted(word) for _, word in bare) if word not in _MARKERS]
    if not words:
        raise InputError(path, None, "has no words")
    return words


def _is_header(first: str, second: str) -> bool:
    fields = [_unquoted(field) for field in re.split(f"[{_SEPARATORS}]+", first) if field]
    if len(fields) == 1:
        return bool(_HEADER.fullmatch(fields[0]))
    heads_numbers = any(separator in first and _before_number(second, separator) for separator in "\t;|,")
    return names_columns(fields) or (heads_numbers and len(fields) == 2 and bool(_LETTER.search(fields[1])))


def _without_numbers(lines: list[Line]) -> list[Line]:
    """A number after a tab or a colon is a weight in any case. Other separators count only if every line has one."""
    for separator in _SEPARATORS:
        rows = [(number, line.rstrip(separator)) for number, line in lines if line.rstrip(separator)]
        words = [_before_number(row, separator) or _after_number(row, separator) for _, row in rows]
        if all(words) and any(_LETTER.search(word) for word in words):
            return [(number, word) for (number, _), word in zip(rows, words, strict=True)]
    return [(number, _without_weight(line)) for number, line in lines]


def _refuse_bans(path: StrPath, lines: list[Line]) -> None:
    """Recognisers take `word:-5` as a word to avoid."""
    for number, line in lines:
        word, _, weight = line.rpartition(":")
        if _LETTER.search(word) and weight.strip().startswith("-") and _NUMBER.fullmatch(weight.strip()):
            raise InputError(path, number, f"{quote(line)} has a weight below 0, and a list only makes words likelier")


def _without_weight(line: str) -> str:
    """`10:30` has none."""
    word = _before_number(line, ":")
    return _before_number(line, "\t") or (word if _LETTER.search(word) else line)


def _before_number(line: str, separator: str) -> str:
    """What stands before the separator and a number, or nothing if the line does not end so."""
    word, _, number = line.rpartition(separator)
    return word.strip() if _NUMBER.fullmatch(number.strip()) else ""


def _after_number(line: str, separator: str) -> str:
    """As `uniq -c` writes it. `2,5letý` and `10:30h` are words."""
    number, _, word = line.partition(separator)
    is_apart = separator.isspace() or not word[:1].isdigit()
    return word.strip() if is_apart and _NUMBER.fullmatch(number) else ""


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 2 and word[0] == word[-1] == '"' else word


def _refuse_other_columns(path: StrPath, lines: list[Line]) -> None:
    """An odd token may hold a comma, so commas make the file a table only if most of its lines have them."""
    several = [(number, line) for number, line in lines if len(line.split()) > 1]
    plain = ((number, line, _NO_SEPARATOR.sub("", line)) for number, line in lines)
    cells = [(number, line) for number, line, rest in plain if re.search("[,;|]", rest) and _LETTER.search(rest)]
    if several or (cells and 2 * len(cells) >= len(lines)):
        number, line = (several or cells)[0]
        advice = "Keep only the column of words, and give phrases as TEXT."
        raise InputError(path, number, f"expected one word, found {quote(line)}. {advice}")
