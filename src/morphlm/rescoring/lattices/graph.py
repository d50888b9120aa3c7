"""A lattice, whatever its format was."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

NumberedLines = Iterator[tuple[int, str]]


class Arc(NamedTuple):
    source: int
    target: int
    words: tuple[str, ...]
    score: float  # a natural log
    lm: float = 0.0  # the score of the lattice's own language model, where the format keeps it apart from `score`


class Lattice(NamedTuple):
    line: int  # where it starts in its file
    arcs: list[Arc]
    start: int
    finals: list[int]

    def layers(self) -> list[list[Arc]]:
        """The arcs that lie on a whole path, in layers, each arc after all that lead to it. Raises ValueError."""
        leaving, entering = defaultdict(list), defaultdict(list)
        for arc in self.arcs:
            leaving[arc.source].append(arc.target)
            entering[arc.target].append(arc.source)
        useful = _reachable([self.start], leaving) & _reachable(self.finals, entering)
        if not useful:
            raise ValueError("the lattice has no path from its start to its end")
        sorter = TopologicalSorter({node: useful.intersection(entering[node]) for node in useful})
        try:
            sorter.prepare()
        except CycleError:
            raise ValueError("the lattice has a cycle") from None
        depths: dict[int, int] = {}
        layers: list[list[Arc]] = []
        while nodes := sorter.get_ready():
            depths |= dict.fromkeys(nodes, len(layers))
            layers.append([])
            sorter.done(*nodes)
        for arc in self.arcs:
            if arc.source in useful and arc.target in useful:
                layers[depths[arc.source]].append(arc)
        return layers[:-1]


def _reachable(roots: Iterable[int], neighbours: dict[int, list[int]]) -> set[int]:
    found, waiting = set(), list(roots)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += neighbours.get(node, ())
    return found
