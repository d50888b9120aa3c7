"""Kaldi's text archives of lattices, of the types CompactLattice and Lattice."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from morphlm.errors import InputError, quote
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.hypotheses import parse_number
from morphlm.rescoring.ids import check_name
from morphlm.rescoring.lattices.graph import Arc, Lattice
from morphlm.rescoring.symbol_table import Symbols, choose_symbols, spell
from morphlm.text.files import StrPath
from morphlm.text.sentences import split_words

_STATE = re.compile(r"0|[1-9][0-9]{0,9}")
_ARC_OR_FINAL = re.compile(r"\s*\d+(\s+\d+(\s+\S+){1,3}|\s+[^\s,]+,\S+)\s*")
_COSTS = re.compile(r"([^,]+),([^,]+)(?:,[\d_]*)?")
_END = -1  # a final state's costs go on an arc to this node


class _Row(NamedTuple):
    line: int
    source: int
    target: int
    labels: list[str]
    acoustic: float  # both as logs
    graph: float


class _Draft(NamedTuple):
    line: int
    name: str
    rows: list[_Row]


def is_kaldi(head: list[str]) -> bool:
    """From a file's first lines that are not blank: an id alone, and soon an arc or a final state."""
    return bool(head) and len(split_words(head[0])) == 1 and any(map(_ARC_OR_FINAL.fullmatch, head))


def read_kaldi(path: StrPath, lines: NumberedLines, symbols: Symbols | None) -> Iterator[Lattice]:
    """An arc's score is its negated acoustic cost, and its `lm` its negated graph cost."""
    drafts = (_draft(path, block) for block in _blocks(lines))
    symbols, items = choose_symbols(path, drafts, lambda d: (w for row in d.rows for w in row.labels), symbols)
    for line, name, rows in items:
        arcs = []
        for row in rows:
            try:
                arcs.append(Arc(row.source, row.target, spell(row.labels, symbols), row.acoustic, row.graph))
            except ValueError as error:
                raise InputError(path, row.line, str(error)) from None
        start = arcs[0].source if arcs else _END
        # OpenFst lists a dead end as a final state of infinite cost.
        arcs = [arc for arc in arcs if arc.target != _END or arc.score + arc.lm > -math.inf]
        yield Lattice(line, arcs, start, [_END], name)


def _blocks(lines: NumberedLines) -> Iterator[list[tuple[int, list[str]]]]:
    """The fields of each lattice's lines. A blank line ends it, and so does an id that cannot be a state."""
    block: list[tuple[int, list[str]]] = []
    for number, line in lines:
        fields = split_words(line)
        if block and (not fields or (len(fields) == 1 and not _STATE.fullmatch(fields[0]))):
            yield block
            block = []
        if fields:
            block.append((number, fields))
    if block:
        yield block


def _draft(path: StrPath, block: list[tuple[int, list[str]]]) -> _Draft:
    (first, key), *body = block
    number, rows = first, []
    try:
        if len(key) > 1:
            raise ValueError(f"expected an utterance id alone, as after every blank line, found {quote(' '.join(key))}")
        name = check_name(key[0])
        # Kaldi leaves out costs of 0, so four fields are a word and costs, or a transition id and a word.
        compact = all(len(fields) < 5 for _, fields in body) and any(
            len(fields) == 3 or (len(fields) == 4 and re.search(r"[,.]", fields[3])) for _, fields in body
        )
        for number, fields in body:
            rows.append(_row(number, fields, compact))
        reached = {row.target for row in rows} | {row.source for row in rows[:1]}
        for row in rows:
            if row.target == _END and row.source not in reached and row.graph > -math.inf:
                number = row.line
                raise ValueError(f"no arc leads to the final state {row.source}. An id needs a blank line before it.")
    except ValueError as error:
        raise InputError(path, number, str(error)) from None
    return _Draft(first, name, rows)


def _row(number: int, fields: list[str], compact: bool) -> _Row:
    final = len(fields) < 3
    arc_width = 3 if compact else 4
    width = 1 if final else arc_width
    integers = fields[: max(width - 1, 1)]
    if not (width <= len(fields) <= width + 1 and all(map(_STATE.fullmatch, integers))):
        shape = "from to word" if compact else "from to transition-id word"
        raise ValueError(f'expected "{shape} costs" or a final state, found {quote(" ".join(fields))}')
    if not (costs := _COSTS.fullmatch(fields[width] if len(fields) > width else "0,0")):
        raise ValueError(f'expected the costs "graph,acoustic", found {quote(fields[width])}')
    graph, acoustic = (-math.inf if cost == "Infinity" else 0.0 - parse_number(cost) for cost in costs.groups())
    if final:
        return _Row(number, int(fields[0]), _END, [], acoustic, graph)
    return _Row(number, int(fields[0]), int(fields[1]), [fields[width - 1]], acoustic, graph)
