"""Lists of word pairs, as people type them or spreadsheets save them: dictionaries, and pairs with a rating."""

import csv
import logging
import math
from collections.abc import Iterator

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import WHITE_SPACE, split_words

log = logging.getLogger(__name__)

MAX_LINES = 2_000_000

_SEPARATORS = ("\t", ";", ",", " ")  # the first wins a tie, so that "dog, perro" is split at its comma


def read_dictionary(path: StrPath) -> list[tuple[str, str]]:
    """The distinct pairs of a source word and a translation. Other lines are counted in a warning."""
    pairs: dict[tuple[str, str], None] = {}
    unusable = []
    for number, line, fields in _read_table(path, 2):
        if len(fields) == 2 and all(split_words(field) == [field] for field in fields):
            pairs[fields[0], fields[1]] = None
        else:
            unusable.append((number, line))
    if not pairs:
        number, line = unusable[0]
        raise InputError(path, number, f"expected a word and its translation, found {quote(line)}; no line is usable")
    if unusable:
        log.warning(f"{path}: skipped {len(unusable)} line(s) that are not two words: {_examples(unusable)}")
    return list(pairs)


def read_rated_pairs(path: StrPath) -> list[tuple[str, str, float]]:
    """Two words and a rating a line. Lines above the first such line are a header."""
    pairs, skipped = [], []
    marks: set[str] = set()
    rows = list(_read_table(path, 3))
    for number, line, fields in rows:
        if len(fields) == 3 and all(fields) and (rating := _rating(fields[2])) is not None:
            pairs.append((fields[0], fields[1], rating))
            marks |= {".", ","}.intersection(fields[2])
            if len(marks) > 1:
                reason = f"{quote(fields[2])} has another decimal mark than the ratings above. Use one of . and ,"
                raise InputError(path, number, reason)
        elif (pairs and not line.startswith("#")) or (not pairs and number == rows[-1][0]):
            raise InputError(path, number, f"expected two words and a rating, and no other column; found {quote(line)}")
        else:
            skipped.append((number, line))
    if skipped:
        log.info(f"{path}: took {len(skipped)} line(s) for a header or comments: {_examples(skipped)}")
    return pairs


def _examples(lines: list[tuple[int, str]]) -> str:
    return ", ".join(f"line {number} {quote(line)}" for number, line in lines[:3])


def _rating(field: str) -> float | None:
    try:
        rating = float(field.replace(",", "."))
    except ValueError:
        return None
    return rating if math.isfinite(rating) else None


def _read_table(path: StrPath, columns: int) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that is not blank, with its number and fields. The separator is the one that fits the most lines."""
    lines = []
    for number, line in read_lines(path):
        if number > MAX_LINES:
            raise InputError(path, None, f"is past the limit of {MAX_LINES:,} lines")
        if line.strip(WHITE_SPACE).strip(",;"):  # a spreadsheet's empty row keeps its separators
            lines.append((number, line))
    if not lines:
        raise InputError(path, None, "is empty")
    separator = max(_SEPARATORS, key=lambda mark: sum(len(_split(line, mark)) == columns for _, line in lines[:1000]))
    return ((number, line, _split(line, separator)) for number, line in lines)


def _split(line: str, separator: str) -> list[str]:
    if separator == " " or len(line) > csv.field_size_limit():
        return split_words(line)
    if separator == "\t":  # a lone quotation mark is a word here, which the csv module would not allow
        fields = [
            field[1:-1] if len(field) > 2 and field[0] == field[-1] == '"' else field for field in line.split("\t")
        ]
    else:
        fields = next(csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True))
    return [word for field in fields if (word := field.strip(WHITE_SPACE))]
