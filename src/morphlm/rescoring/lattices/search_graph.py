"""The search graph of phrase-based Moses, from -output-search-graph or -output-search-graph-extended."""

import logging
import re
from collections.abc import Iterator
from itertools import groupby

from morphlm.errors import InputError, quote
from morphlm.rescoring.format_sniffing import NumberedLines
from morphlm.rescoring.ids import MAX_SENTENCES
from morphlm.rescoring.lattices.graph import Arc, Lattice
from morphlm.rescoring.markup import surface_forms
from morphlm.text.files import StrPath
from morphlm.text.sentences import split_words

_LINE = re.compile(
    r"""\s*(?P<sentence>\d{1,9})\s+hyp=(?P<hyp>\d{1,18})\s+stack=\d+
    (?:\s+back=(?P<back>\d{1,18})\s+score=\S+\s+transition=(?P<transition>-?\d{1,39}(?:\.\d+)?(?:e[-+]?\d\d?)?)
       (?:\s+recombined=(?P<recombined>\d{1,18}))?\s+forward=(?P<forward>-?\d{1,18})\s+fscore=\S+\s+covered=\d+-\d+
       (?:\s+scores=".*"\s+out="(?P<both>.*)"\s*|\s+out=(?P<out>.*))
    |(?:\s+forward=\S+\s+fscore=\S+)?\s*)""",
    re.ASCII | re.VERBOSE,
)

_log = logging.getLogger(__name__)


def read_search_graph(path: StrPath, lines: NumberedLines) -> Iterator[Lattice]:
    """One lattice for each sentence id from 0. Those that Moses skipped are empty."""
    matches = ((number, _match(path, number, line)) for number, line in lines if line.strip())
    expected = 0
    for sentence, group in groupby(matches, lambda item: int(item[1]["sentence"])):
        hypotheses = list(group)
        line = hypotheses[0][0]
        if not expected <= sentence < MAX_SENTENCES:
            raise InputError(path, line, f"expected a sentence id from {expected} to {MAX_SENTENCES - 1:,}")
        if missing := sentence - expected:
            _log.warning(f"{path}, line {line}: {missing:,} ids before {sentence} are missing: their lines are empty")
        yield from (Lattice(line, [], 0, [0]) for _ in range(expected, sentence))
        yield _lattice(path, hypotheses)
        expected = sentence + 1


def _match(path: StrPath, number: int, line: str) -> re.Match[str]:
    match = _LINE.fullmatch(line)
    if not match or (match["back"] is None and match["hyp"] != "0"):
        raise InputError(path, number, f"expected a hypothesis of phrase-based Moses, found {quote(line)}")
    if match["both"] is not None and match["both"].count("|") != 1:
        reason = "its factors cannot be told from the bar between source and target. Use -output-search-graph."
        raise InputError(path, number, reason)
    return match


def _lattice(path: StrPath, hypotheses: list[tuple[int, re.Match[str]]]) -> Lattice:
    """A hypothesis is an arc from the one that it extends, to itself or to the one that it was recombined with."""
    known = {"-1", *(match["hyp"] for _, match in hypotheses)}
    arcs, finals = [], []
    for number, match in hypotheses:
        if match["back"] is None:
            continue
        node = match["recombined"] or match["hyp"]
        if missing := {match["back"], node, match["forward"]} - known:
            raise InputError(
                path, number, f"refers to hypothesis {min(missing)}, which is missing. Is the file cut short?"
            )
        words = split_words(match["out"] if match["both"] is None else match["both"].partition("|")[2])
        arcs.append(Arc(int(match["back"]), int(node), tuple(surface_forms(words)), float(match["transition"])))
        if match["forward"] == "-1" and not match["recombined"]:
            finals.append(int(node))
    return Lattice(hypotheses[0][0], arcs, 0, finals if arcs else [0])
