"""PLF: one lattice a line, as nested tuples of (word, score, distance to the next node)."""

import logging
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Literal

from morphlm.errors import InputError, quote
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.hypotheses import parse_number
from morphlm.rescoring.lattices.graph import Arc, Lattice
from morphlm.text.files import StrPath
from morphlm.text.sentences import split_words

PlfScores = Literal["log", "probability"]

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ARC = re.compile(rf"\s*\(\s*({_STRING})\s*,\s*+(?:\{{((?:{_STRING}|[^}}'\"])*)\}}\s*+,?)?([^()]*)\)\s*,?")
_OPEN, _CLOSE = re.compile(r"\s*\("), re.compile(r"\s*\)\s*,?")
_IS_LATTICE = re.compile(r"""\s*\(\s*([()]|$)|(?>.*?\(['"]).*?['"],\s*[-\d{]""")
_SEGMENT = re.compile(r"^\s*<seg(\s[^>]*)?>|</seg>\s*$", re.IGNORECASE)
_NULL_WORDS = {"*EPS*", "<s>", "</s>"}
_LOG_OF_ZERO = -100.0  # Moses's floor
LINES_SAMPLED = 200

_log = logging.getLogger(__name__)


def is_plf(head: Iterable[str]) -> bool:
    return any(_IS_LATTICE.match(_without_segment(line)) for line in head)


def read_plf(path: StrPath, lines: NumberedLines, scores: PlfScores | None) -> Iterator[Lattice]:
    """A line of plain words is a lattice with one path, as in cdec and Joshua."""
    lines = ((number, _without_segment(line)) for number, line in lines)
    head = list(islice(lines, LINES_SAMPLED))
    if head[0][1].startswith("#"):  # as a sentence, a comment would shift every later line of the output
        raise InputError(path, head[0][0], "PLF has no comments. Remove the line, or write its words as a lattice.")
    scores = scores or _kind_of_scores(path, head)
    for number, line in chain(head, lines):
        columns = _columns(path, number, line)
        arcs = []
        for node, column in enumerate(columns):
            for word, values, distance in column:
                if not 0 < distance <= len(columns) - node:
                    raise InputError(path, number, f"the arc {quote(word)} does not lead to a later node")
                if scores == "probability":
                    if min(values, default=0) < 0:
                        raise InputError(path, number, "has a negative probability. For logs, use --plf-scores log.")
                    values = [max(math.log(value), _LOG_OF_ZERO) if value else _LOG_OF_ZERO for value in values]
                words = () if word in _NULL_WORDS else tuple(split_words(word))
                arcs.append(Arc(node, node + distance, words, sum(values)))
        yield Lattice(number, arcs, 0, [len(columns)])


def _without_segment(line: str) -> str:
    """Spaces take the place of `<seg id=…>` and `</seg>`. Moses numbers sentences by line, whatever their ids."""
    return _SEGMENT.sub(lambda tag: " " * len(tag[0]), line) if _SEGMENT.match(line) else line


def _kind_of_scores(path: StrPath, head: list[tuple[int, str]]) -> PlfScores:
    """Moses's numbers are probabilities, and cdec's are logs, which rounding may leave just above 0."""
    arcs = (arc for number, line in head for column in _columns(path, number, line) for arc in column)
    values = [value for _, numbers, _ in arcs for value in numbers] or [0.0]
    if min(values) < 0 or max(values) < 1e-3:
        return "log"
    if max(values) > 1.001:
        raise InputError(
            path, None, f"has scores from {min(values):g} to {max(values):g}. Say with --plf-scores what they are."
        )
    _log.info(f"reading the scores in {path} as probabilities, as Moses does")
    return "probability"


def _columns(path: StrPath, number: int, line: str) -> list[list[tuple[str, list[float], int]]]:
    """For each node, the word, the scores and the distance of its arcs."""
    if not _IS_LATTICE.match(line):
        return [[(word, [], 1)] for word in split_words(line)]
    at = 0

    def take(pattern: re.Pattern[str]) -> re.Match[str] | None:
        nonlocal at
        if match := pattern.match(line, at):
            at = match.end()
        return match

    columns: list[list[tuple[str, list[float], int]]] = []
    try:
        closed = take(_OPEN)
        while closed and take(_OPEN):
            columns.append([_arc(*match.groups()) for match in iter(lambda: take(_ARC), None)])
            closed = take(_CLOSE)
        if not (closed and take(_CLOSE)) or line[at:].strip():
            raise ValueError(f"unexpected {quote(line[at:])}" if line[at:].strip() else "the line ends too soon")
    except ValueError as error:
        raise InputError(path, number, f"is not PLF near column {at + 1}: {error}") from None
    return columns if any(columns) else []


def _arc(word: str, named: str | None, rest: str) -> tuple[str, list[float], int]:
    """Scores may be several, or named in the way of cdec. A confusion network leaves out the distance.

    Moses parses its sparse features, `name=value`, and gives them no part in a path's score.
    """
    fields = [field for field in rest.split(",") if field.strip()]
    fewest_scores = 1 if named is None else 0
    distance = 1.0
    if len(fields) > fewest_scores and "=" not in fields[-1]:
        distance = parse_number(fields.pop())
    fields = [field for field in fields if "=" not in field]
    if distance % 1:
        raise ValueError(f"the distance {distance} is not a whole number")
    fields += re.findall(r":([^,]*)", re.sub(_STRING, "", named or ""))
    return re.sub(r"\\(.)", r"\1", word[1:-1]), [*map(parse_number, fields)], int(distance)
