"""Kaldi's text archives of lattices, of the types CompactLattice and Lattice."""

import math
import re
from collections.abc import Iterator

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


def is_kaldi(head: list[str]) -> bool:
    """From a file's first lines that are not blank: an id alone, and soon an arc or a final state."""
    return bool(head) and len(split_words(head[0])) == 1 and any(map(_ARC_OR_FINAL.fullmatch, head))


def read_kaldi(path: StrPath, lines: NumberedLines, symbols: Symbols | None) -> Iterator[Lattice]:
    """An arc's score is its negated acoustic cost, and its `lm` its negated graph cost."""
    unspelt = (_lattice(path, first, block) for first, block in _blocks(lines))
    symbols, lattices = choose_symbols(path, unspelt, lambda each: (w for arc in each.arcs for w in arc.words), symbols)
    for lattice in lattices:
        arcs = []
        for number, (source, target, labels, score, lm) in enumerate(lattice.arcs, lattice.line + 1):
            if target == _END and score + lm == -math.inf:
                continue  # OpenFst lists a dead end as a final state of infinite cost
            try:
                arcs.append(Arc(source, target, spell(labels, symbols), score, lm))
            except ValueError as error:
                raise InputError(path, number, str(error)) from None
        yield lattice._replace(arcs=arcs)


def _blocks(lines: NumberedLines) -> Iterator[tuple[int, list[list[str]]]]:
    """Each lattice's first line number, and its lines' fields. A blank line ends it, as does an id that is no state."""
    block: list[list[str]] = []
    for number, line in lines:
        fields = split_words(line)
        if block and (not fields or (len(fields) == 1 and not _STATE.fullmatch(fields[0]))):
            yield number - len(block), block
            block = []
        if fields:
            block.append(fields)
    if block:
        yield number + 1 - len(block), block


def _lattice(path: StrPath, first: int, block: list[list[str]]) -> Lattice:
    """With an arc for each line after the id, and with labels for words."""
    key, *body = block
    number, arcs = first, []
    try:
        if len(key) > 1:
            raise ValueError(f"expected an utterance id alone, as after every blank line, found {quote(' '.join(key))}")
        name = check_name(key[0])
        # Kaldi leaves out costs of 0, so four fields are a word and costs, or a transition id and a word.
        compact = all(len(fields) < 5 for fields in body) and any(
            len(fields) == 3 or (len(fields) == 4 and re.search(r"[,.]", fields[3])) for fields in body
        )
        for fields in body:
            number += 1
            arcs.append(_arc(fields, compact))
    except ValueError as error:
        raise InputError(path, number, str(error)) from None
    start = arcs[0].source if arcs else _END
    reached = {start, *(arc.target for arc in arcs)}
    for number, arc in enumerate(arcs, first + 1):
        if arc.target == _END and arc.source not in reached and arc.lm > -math.inf:
            reason = f"no arc leads to the final state {arc.source}. An id needs a blank line before it."
            raise InputError(path, number, reason)
    return Lattice(first, arcs, start, [_END], name)


def _arc(fields: list[str], compact: bool) -> Arc:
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
        return Arc(int(fields[0]), _END, (), acoustic, graph)
    return Arc(int(fields[0]), int(fields[1]), (fields[width - 1],), acoustic, graph)
