"""The best paths of a lattice under an n-gram model: split each node by the histories that reach it."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple

from morphlm.rescoring.lattices.graph import Arc, Lattice
from morphlm.rescoring.lm_feature import LmFeature
from morphlm.text.sentences import batches

MAX_STEPS = 2_000_000
_END = -2  # the node after the final ones; no reader gives a number below -1

Words = tuple[bytes, ...]


class Features(NamedTuple):
    """Of a path; or their weights."""

    lattice: float
    lattice_lm: float
    lm: float
    word_count: float


class Path(NamedTuple):
    words: list[str]
    features: Features
    total: float


class _State:
    """A node and a history. A step into it is: the best total by that way, the state before, the arc, its log10."""

    __slots__ = ("score", "steps")

    def __init__(self, score: float) -> None:
        self.score = score
        self.steps: list[tuple[float, _State, Arc, float]] = []


class Search:
    """Finds the `size` best distinct word sequences. A `beam` is how many histories a node keeps; None keeps all."""

    def __init__(self, lm: LmFeature, weights: Features, size: int, beam: int | None) -> None:
        self._lm, self._weights, self._size, self._beam = lm, weights, size, beam
        self._tokens = lru_cache(1 << 16)(lambda words: tuple(lm.prepare(" ".join(words)).split()))
        # A model without weight cannot change the ranking, so the paths need not be told apart by history.
        self._memory = lm.backend.order - 1 if weights.lm else 0

    def best_paths(self, lattice: Lattice) -> list[Path]:
        """Best first. Raises ValueError if the lattice has no path, or is too large."""
        lattice = lattice.finite(bool(self._weights.lattice), bool(self._weights.lattice_lm))
        found = list(islice(self._trace(self._expand(lattice)), self._size))
        if self._weights.lm:
            return found
        log10 = self._lm.score([" ".join(path.words) for path in found])[0].tolist()
        return [path._replace(features=path.features._replace(lm=lm)) for path, lm in zip(found, log10, strict=True)]

    def _expand(self, lattice: Lattice) -> _State:
        """The last state. A layer's n-grams are scored together, as a server needs."""
        closing = [Arc(node, _END, (), 0.0) for node in lattice.finals]
        states: dict[int, dict[Words, _State]] = defaultdict(dict)
        states[lattice.start][(b"<s>",)[: self._memory]] = _State(0.0)
        steps = 0
        for layer in lattice._replace(arcs=lattice.arcs + closing, finals=[_END]).layers():
            sources = {node: self._prune(states.pop(node)) for node in {arc.source for arc in layer}}
            steps += sum(len(sources[arc.source]) for arc in layer)
            if steps > MAX_STEPS and (self._beam is None or self._size > 1):
                remedy = "Use a smaller --beam." if self._beam else "Use --beam, such as --beam 100."
                raise ValueError(f"the lattice expands to over {MAX_STEPS:,} arcs. {remedy}")
            moves = ((arc, history, state) for arc in layer for history, state in sources[arc.source])
            for batch in batches(moves, 20_000):
                self._advance(batch, states)
        return states[_END][()]

    def _prune(self, states: dict[Words, _State]) -> list[tuple[Words, _State]]:
        return sorted(states.items(), key=lambda item: -item[1].score)[: self._beam]

    def _advance(self, moves: list[tuple[Arc, Words, _State]], states: dict[int, dict[Words, _State]]) -> None:
        memory, weights = self._memory, self._weights
        places: dict[Words, int] = {}
        pending = []
        for arc, history, _ in moves:
            words = history + ((b"</s>",) if arc.target == _END else self._tokens(arc.words))
            predicted = range(len(history), len(words)) if weights.lm else ()
            ngrams = [places.setdefault(words[max(i - memory, 0) : i + 1], len(places)) for i in predicted]
            pending.append((ngrams, () if arc.target == _END else words[max(len(words) - memory, 0) :]))
        log10 = self._lm.backend.score_ngrams([*places]).log10.tolist() if places else []
        for (arc, _, before), (ngrams, history) in zip(moves, pending, strict=True):
            lm = sum(log10[place] for place in ngrams)
            own = weights.lattice * arc.score + weights.lattice_lm * arc.lm + weights.word_count * len(arc.words)
            score = before.score + own + weights.lm * lm
            state = states[arc.target].get(history)
            if state is None:
                state = states[arc.target][history] = _State(score)
            if self._size > 1 or not state.steps:
                state.steps.append((score, before, arc, lm))
            elif score > state.score:
                state.steps[0] = (score, before, arc, lm)
            state.score = max(state.score, score)

    def _trace(self, last: _State) -> Iterator[Path]:
        """A* from the end. Each state's score is exact, so every partial path taken from the heap is completed.

        Only the first to reach a state with the same words goes on, which keeps the paths distinct without listing
        their duplicates. Among equals the newest goes first, so that ties are not explored side by side.
        """
        endings: dict[tuple[str, int], int] = {}  # a word and the ending after it; 0 is the empty ending
        spellings: list[tuple[str, int]] = [("", 0)]
        seen = set()
        ticks = count(0, -1)
        heap = [(0.0, next(ticks), last, 0, 0.0, 0.0, 0.0)]
        while heap:
            loss, _, state, ending, own, own_lm, log10 = heapq.heappop(heap)
            if (state, ending) in seen:
                continue
            seen.add((state, ending))
            for score, before, arc, lm in reversed(state.steps):
                longer = ending
                for word in reversed(arc.words):
                    key = (word, longer)
                    longer = endings.setdefault(key, len(spellings))
                    if longer == len(spellings):
                        spellings.append(key)
                sums = (own + arc.score, own_lm + arc.lm, log10 + lm)
                heapq.heappush(heap, (loss + (state.score - score), next(ticks), before, longer, *sums))
            if not state.steps:
                words = []
                while ending:
                    word, ending = spellings[ending]
                    words.append(word)
                yield Path(words, Features(own, own_lm, log10, len(words)), last.score - loss)
