"""Mends a finished hypothesis word by word, with those of other hypotheses and with known words that are spelt alike.

To pick one whole hypothesis gains little, as those of a long input differ in few places or are each wrong somewhere.
The recogniser's opinion of a swap is the mean of two log ratios: of the hypotheses for and against it, and of the
probabilities that it gives when it is made to write the text with and without it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from morphlm.evaluation.word_errors import plain_words
from morphlm.integrations.fusion.near_words import NearWords
from morphlm.integrations.fusion.written_words import Pieces, Swap, adjoin, aligned, joined, words_of
from morphlm.models.prefixes._word_scores import WordScores

Hear = Callable[[list[list[int]]], list[list[float]]]  # from texts to the log probability of each of their pieces

_MOST_CHANGED = 0.5  # of the letters in a place, so that no word comes or goes without one that sounds like it
_VOTES_OF_A_NEAR_WORD = 0.3
_LEAST_HOPE = -3.0  # nats, by the votes and the model, of a swap that is worth a hearing
_MOST_HEARINGS = 4


class Chooser(NamedTuple):
    """What stays the same from one input to the next. Not thread-safe."""

    scores: WordScores
    spellings: Sequence[bytes]
    cut: Callable[[str], list[int]]
    near: NearWords
    weight: float
    word_bonus: float
    term_weight: float


class WordChoices:
    """The swaps of one hypothesis."""

    def __init__(self, chooser: Chooser, best: Pieces, others: Iterable[Pieces]) -> None:
        self._chooser, self._best, self._words = chooser, best, words_of(best, chooser.spellings)
        self._pieces: dict[Swap, Pieces] = {}
        self._votes = self._log_ratios_of_votes(others)
        self._model_gains = self._gains_of_model()
        hopes = {swap: self._votes[swap] + gain for swap, gain in self._model_gains.items()}
        self.unheard = _best_first(hopes, _LEAST_HOPE)
        self._trial: list[Swap] = []
        self._own_sums: list[float] = []
        self._gains: dict[Swap, float] = {}

    def next_text(self) -> list[int]:
        """Without timestamps. It is the hypothesis itself at first, and then has as many swaps as stand apart."""
        self._trial = _apart(self.unheard, 1) if self._own_sums else []
        self.unheard = [swap for swap in self.unheard if swap not in self._trial]
        return [piece for part in self._parts() for piece in part]

    def take(self, log_probabilities: Sequence[float]) -> None:
        """Of the last `next_text()`. A swap answers for the word after it too."""
        running = [0, *accumulate(log_probabilities)]
        sums = [running[end] for end in [0, *accumulate(map(len, self._parts()))]]
        own = self._own_sums = self._own_sums or sums
        for swap in self._trial:
            stop = min(swap.stop + 1, len(self._words))
            heard = sums[stop] - sums[swap.first] - (own[stop] - own[swap.first])
            self._gains[swap] = (heard + self._votes[swap]) / 2 + self._model_gains[swap]

    def mended(self) -> list[int]:
        return self._swapped(_apart(_best_first(self._gains, 0), 0))

    def _log_ratios_of_votes(self, others: Iterable[Pieces]) -> dict[Swap, float]:
        votes, agreeing = Counter[Swap](), Counter(range(len(self._words)))
        for other in others:
            for swap, pieces in aligned(self._words, other, self._chooser.spellings):
                own = self._words[swap.first : swap.stop]
                if joined(own) == swap.plain:
                    agreeing.update(range(swap.first, swap.stop))
                elif Levenshtein.normalized_distance(joined(own), swap.plain) <= _MOST_CHANGED and adjoin(own):
                    votes[swap] += 1
                    self._pieces.setdefault(swap, pieces)
        for swap, text in self._near_words():
            self._pieces.setdefault(swap, self._chooser.cut(text))
        against = {swap: min(agreeing[place] for place in range(swap.first, swap.stop)) for swap in self._pieces}
        return {swap: math.log((votes[swap] or _VOTES_OF_A_NEAR_WORD) / against[swap]) for swap in self._pieces}

    def _near_words(self) -> Iterator[tuple[Swap, str]]:
        for count in (1, 2):
            for first in range(len(self._words) - count + 1):
                if adjoin(own := self._words[first : first + count]):
                    for text in self._chooser.near.of("".join(word.written for word in own)):
                        yield Swap(first, first + count, plain_words(text)), text

    def _gains_of_model(self) -> dict[Swap, float]:
        """As when a search of beams settles between two wordings."""
        chooser, gains = self._chooser, {}
        own, *totals = chooser.scores.totals([self._best, *(self._swapped([swap]) for swap in self._pieces)])
        for swap, changed in zip(self._pieces, totals, strict=True):
            _, more_words, term_bonus, nats = changed - own
            gains[swap] = chooser.weight * (nats + chooser.word_bonus * more_words) + chooser.term_weight * term_bonus
        return gains

    def _parts(self) -> list[Pieces]:
        """The pieces of each word in the present trial."""
        parts = [self._best[word.start : word.end] for word in self._words]
        for swap in self._trial:
            parts[swap.first : swap.stop] = [self._pieces[swap], *[()] * (swap.stop - swap.first - 1)]
        return parts

    def _swapped(self, swaps: Iterable[Swap]) -> list[int]:
        pieces = list(self._best)
        for swap in sorted(swaps, reverse=True):
            pieces[self._words[swap.first].start : self._words[swap.stop - 1].end] = self._pieces[swap]
        return pieces


def hear_swaps(choices: Sequence[WordChoices], hear: Hear) -> None:
    """Has the recogniser judge the most hopeful swaps, in the hypotheses of a batch at once."""
    for _ in range(1 + _MOST_HEARINGS):
        if not any(each.unheard for each in choices):
            return
        for each, heard in zip(choices, hear([each.next_text() for each in choices]), strict=True):
            each.take(heard)


def _best_first(gains: dict[Swap, float], least: float) -> list[Swap]:
    return sorted((swap for swap, gain in gains.items() if gain > least), key=gains.__getitem__, reverse=True)


def _apart(swaps: Iterable[Swap], gap: int) -> list[Swap]:
    """Each that has `gap` words between it and all that were taken before it."""
    taken: list[Swap] = []
    for swap in swaps:
        if all(swap.stop + gap <= other.first or other.stop + gap <= swap.first for other in taken):
            taken.append(swap)
    return taken
