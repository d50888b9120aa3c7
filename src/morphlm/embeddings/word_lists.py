"""Lists of word pairs, as people type them or spreadsheets save them: dictionaries, and pairs with a rating."""

import csv
import logging
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from morphlm.engine._terms import names_columns
from morphlm.errors import InputError, quote
from morphlm.text.detection.column_headers import note_header
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import WHITE_SPACE, split_words

log = logging.getLogger(__name__)

MAX_LINES = 2_000_000

_SEPARATORS = ("\t", ";", ",", " ")  # the first wins a tie, so that "dog, perro" is split at its comma
_LINES_SAMPLED = 1000


class _Row(NamedTuple):
    number: int
    line: str
    fields: list[str]


def read_dictionary(path: StrPath) -> list[tuple[str, str]]:
    """The distinct pairs of a source word and a translation. Other lines are counted in a warning."""
    separator, rows = _read_table(path, 2, _is_pair)
    # Between spaces, a third word is more often part of a phrase, unless nearly every line has one.
    has_remarks = separator != " " or sum(len(row.fields) > 2 for row in rows) >= 0.9 * len(rows)
    usable: list[_Row] = []
    unusable: list[_Row] = []
    for row in rows:
        clear = separator != " " or len(row.fields) <= 2 or _ends_in_remark(row, has_remarks)
        group = usable if clear and _is_pair(row.fields) else unusable
        group.append(row)
    if not usable:
        found = f"found {quote(rows[0].line)}; no line is usable"
        raise InputError(path, rows[0].number, f"expected a word and its translation, {found}")
    while len(usable) > 1 and _is_header(*usable[0].fields[:2]):
        header = usable.pop(0)
        note_header(path, header.number, header.line)
    first, *others = (all(word[0].isupper() for word in row.fields[:2]) for row in usable[:_LINES_SAMPLED])
    if first and others and sum(others) < 0.1 * len(others):
        log.warning(f"{path}: read {_examples(usable[:1])} as an entry. If it is a header, remove it.")
    if unusable:
        log.warning(f"{path}: skipped {len(unusable)} line(s) that are not two words: {_examples(unusable)}")
    _report_remarks(path, usable, 2)
    return list(dict.fromkeys((row.fields[0], row.fields[1]) for row in usable))


def _is_pair(fields: list[str]) -> bool:
    return len(fields) >= 2 and all(split_words(field) == [field] for field in fields[:2])


def _ends_in_remark(row: _Row, expected: bool) -> bool:
    """Of three words or more between spaces. Not `dog = perro`, nor `hot dog` and a tab and `perrito`."""
    if not any(map(str.isalnum, row.fields[1])):
        return False
    return row.fields[2][0] == "#" or (expected and "\t" not in row.line)


def _is_header(one: str, other: str) -> bool:
    return names_columns([one, other]) or (one[0] == "#" and other[0] != "#")


def read_rated_pairs(path: StrPath) -> list[tuple[str, str, float]]:
    """Two words and a rating a line, and perhaps remarks. Lines above the first such line are a header."""
    rated: list[_Row] = []
    skipped = []
    marks: set[str] = set()
    _, rows = _read_table(path, 3, _is_rated)
    for row in rows:
        if _is_rated(row.fields):
            rated.append(row)
            marks |= {".", ","}.intersection(row.fields[2])
            if len(marks) > 1:
                reason = f"{quote(row.fields[2])} has another decimal mark than the ratings above. Use one of . and ,"
                raise InputError(path, row.number, reason)
        elif rated and not row.line.startswith("#"):
            raise _not_rated(path, row)
        else:
            skipped.append(row)
    if not rated:
        raise _not_rated(path, next((row for row in rows if row.line.rstrip()[-1:].isdigit()), rows[0]))
    twice = [row for row in rated if len(row.fields) > 3 and math.isfinite(_number(row.fields[3]))]
    if 2 * len(twice) > len(rated):
        reason = f"has two numbers, and either could be the rating: {quote(twice[0].line)}. Remove the other column."
        raise InputError(path, twice[0].number, reason)
    if skipped:
        log.info(f"{path}: took {len(skipped)} line(s) for a header or comments: {_examples(skipped)}")
    _report_remarks(path, rated, 3)
    return [(row.fields[0], row.fields[1], _number(row.fields[2])) for row in rated]


def _not_rated(path: StrPath, row: _Row) -> InputError:
    return InputError(path, row.number, f"expected two words and a rating, in that order; found {quote(row.line)}")


def _is_rated(fields: list[str]) -> bool:
    return len(fields) >= 3 and all(fields[:2]) and math.isfinite(_number(fields[2]))


def _number(field: str) -> float:
    """With either decimal mark. NaN if it is none."""
    try:
        return float(field.replace(",", "."))
    except ValueError:
        return math.nan


def _report_remarks(path: StrPath, rows: list[_Row], columns: int) -> None:
    if remarked := [row for row in rows if len(row.fields) > columns]:
        log.warning(f"{path}: read only the first {columns} fields of {len(remarked)} line(s): {_examples(remarked)}")


def _examples(rows: Sequence[_Row]) -> str:
    return ", ".join(f"line {row.number} {quote(row.line)}" for row in rows[:3])


def _read_table(path: StrPath, columns: int, fits: Callable[[list[str]], bool]) -> tuple[str, list[_Row]]:
    """The separator under which the most lines fit, and each line that is not blank."""
    lines = []
    for number, line in read_lines(path):
        if number > MAX_LINES:
            raise InputError(path, None, f"is past the limit of {MAX_LINES:,} lines")
        if line.strip(WHITE_SPACE).strip(",;"):  # a spreadsheet's empty row keeps its separators
            lines.append((number, line))
    if not lines:
        raise InputError(path, None, "is empty")

    def merit(separator: str) -> tuple[int, int]:
        """Spaces cut any line into enough fields, so a line with more counts only in a tie."""
        fitting = [row.fields for row in _split_all(lines[:_LINES_SAMPLED], separator, columns) if fits(row.fields)]
        return sum(separator != " " or len(fields) == columns for fields in fitting), len(fitting)

    separator = max(_SEPARATORS, key=merit)
    return separator, _split_all(lines, separator, columns)


def _split_all(lines: list[tuple[int, str]], separator: str, columns: int) -> list[_Row]:
    """Empty cells are only padding, unless there is a column of remarks, which must not slide into their place."""
    rows = [_Row(number, line, _split(line, separator)) for number, line in lines]
    has_remarks = any(sum(map(bool, row.fields)) > columns for row in rows)
    used = {at for row in rows for at, field in enumerate(row.fields) if field} if has_remarks else set()
    for row in rows:
        row.fields[:] = [field for at, field in enumerate(row.fields) if field or at in used]
        while row.fields and not row.fields[-1]:
            row.fields.pop()
    return rows


def _split(line: str, separator: str) -> list[str]:
    if separator == " " or len(line) > csv.field_size_limit():
        return split_words(line)
    if separator == "\t":  # a lone quotation mark is a word here, which the csv module would not allow
        fields = [
            field[1:-1] if len(field) > 2 and field[0] == field[-1] == '"' else field for field in line.split("\t")
        ]
    else:
        fields = next(csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True))
    return [field.strip(WHITE_SPACE) for field in fields]
