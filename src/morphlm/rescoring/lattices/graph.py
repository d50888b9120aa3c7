"""A lattice, whatever its format was."""

import math
from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

LATTICE, LATTICE_LM = "Lattice", "LatticeLM"  # as features, the sums of `score` and of `lm` along a path

_LOG_OF_ZERO = -1e10  # HTK's


class Arc(NamedTuple):
    source: int
    target: int
    words: tuple[str, ...]
    score: float  # a natural log, which may be -inf
    lm: float = 0.0  # the score of the lattice's own language model, where the format keeps it apart from `score`


class Lattice(NamedTuple):
    line: int  # where it starts in its file
    arcs: list[Arc]
    start: int
    finals: list[int]
    name: str | None = None

    def is_linear(self) -> bool:
        return len({arc.source for arc in self.arcs}) == len(self.arcs)

    def finite(self, by_score: bool, by_lm: bool) -> "Lattice":
        """Without the arcs that a score which counts makes impossible, if a path remains. Any other -inf is floored."""
        if all(arc.score + arc.lm > -math.inf for arc in self.arcs):
            return self
        arcs = [a for a in self.arcs if not ((by_score and a.score == -math.inf) or (by_lm and a.lm == -math.inf))]
        if not self._replace(arcs=arcs)._useful_nodes():
            arcs = self.arcs
        floored = [arc._replace(score=max(arc.score, _LOG_OF_ZERO), lm=max(arc.lm, _LOG_OF_ZERO)) for arc in arcs]
        return self._replace(arcs=floored)

    def layers(self) -> list[list[Arc]]:
        """The arcs that lie on a whole path, in layers, each arc after all that lead to it. Raises ValueError."""
        if not (useful := self._useful_nodes()):
            raise ValueError("the lattice has no path from its start to its end")
        sorter = TopologicalSorter(useful)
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

    def _useful_nodes(self) -> dict[int, set[int]]:
        """The nodes on a whole path, each with those of them that lead straight to it."""
        leaving, entering = defaultdict(list), defaultdict(list)
        for arc in self.arcs:
            leaving[arc.source].append(arc.target)
            entering[arc.target].append(arc.source)
        useful = _reachable([self.start], leaving) & _reachable(self.finals, entering)
        return {node: useful.intersection(entering[node]) for node in useful}


def _reachable(roots: Iterable[int], neighbours: dict[int, list[int]]) -> set[int]:
    found, waiting = set(), list(roots)
    while waiting:
        node = waiting.pop()
        if node not in found:
            found.add(node)
            waiting += neighbours.get(node, ())
    return found
