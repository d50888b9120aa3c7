"""Mends a finished hypothesis word by word, with what other hypotheses of the same input have in each place.

To pick one whole hypothesis gains little, as those of a long input differ in few places or are each wrong somewhere.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from morphlm.evaluation.word_errors import plain_words
from morphlm.models.prefixes._word_scores import WordScores

Pieces = Sequence[int]

# In nats, before the weight, as in the fusion of beams: a word is scored against what so many letters usually cost.
_LETTER_REFUND, _WORD_COST = 1.8, 2.0
_MOST_CHANGED = 0.5  # of the letters in a place, so that no word comes or goes without one that sounds like it


class _Word(NamedTuple):
    start: int  # among the pieces
    end: int
    plain: str


class _Swap(NamedTuple):
    first: int  # among the words
    stop: int
    plain: str


class WordChoices:
    """`spellings` are the bytes of the pieces, of which a timestamp has none. Not thread-safe."""

    def __init__(self, scores: WordScores, spellings: Sequence[bytes]) -> None:
        self._scores, self._spellings = scores, spellings

    def mended(
        self, best: Pieces, others: Sequence[Pieces], weight: float, word_bonus: float, term_weight: float
    ) -> list[int]:
        """Other words are taken if the model's gain outweighs the log ratio of the hypotheses against and for them."""
        words = self._words(best)
        votes, agreeing = Counter[_Swap](), Counter(range(len(words)))
        pieces_of: dict[_Swap, Pieces] = {}
        for other in others:
            for swap, pieces in self._places(words, other):
                own = _joined(words[swap.first : swap.stop])
                if own == swap.plain:
                    agreeing.update(range(swap.first, swap.stop))
                elif Levenshtein.normalized_distance(own, swap.plain) <= _MOST_CHANGED and _adjoin(words, swap):
                    votes[swap] += 1
                    pieces_of.setdefault(swap, pieces)

        def swapped(pieces: Pieces, swap: _Swap) -> list[int]:
            return [*pieces[: words[swap.first].start], *pieces_of[swap], *pieces[words[swap.stop - 1].end :]]

        own_totals, *totals = self._scores.totals([best, *(swapped(best, swap) for swap in votes)])
        gains = {}
        for swap, changed in zip(votes, totals, strict=True):
            log10, more_words, term_bonus = changed - own_totals
            letters = len(swap.plain) - len(_joined(words[swap.first : swap.stop]))
            nats = math.log(10) * log10 + _LETTER_REFUND * letters + (word_bonus - _WORD_COST) * more_words
            against = min(agreeing[place] for place in range(swap.first, swap.stop))
            gains[swap] = math.log(votes[swap] / against) + weight * nats + term_weight * term_bonus
        chosen: list[_Swap] = []
        for swap in sorted(gains, key=gains.__getitem__, reverse=True):
            if gains[swap] > 0 and all(swap.stop <= other.first or other.stop <= swap.first for other in chosen):
                chosen.append(swap)
        result = list(best)
        for swap in sorted(chosen, reverse=True):
            result = swapped(result, swap)
        return result

    def _words(self, pieces: Pieces) -> list[_Word]:
        """With their punctuation."""
        spelt = [self._spellings[piece] if piece < len(self._spellings) else b"" for piece in pieces]
        starts = [at for at, each in enumerate(spelt) if not (at and each and spelt[at - 1]) or each.startswith(b" ")]
        return [
            _Word(start, end, plain_words(b"".join(spelt[start:end]).decode(errors="replace")))
            for start, end in pairwise([*starts, len(spelt)])
            if spelt[start]
        ]

    def _places(self, words: list[_Word], other: Pieces) -> Iterator[tuple[_Swap, Pieces]]:
        """Aligns the letters, and cuts where both texts end a word. Each part comes with what `other` has there."""
        theirs = self._words(other)
        ends, their_ends = (
            {end - 1: count for count, end in enumerate(accumulate(len(word.plain) + 1 for word in each), 1)}
            for each in (words, theirs)
        )
        cuts = [(0, 0)]
        texts = ("".join(f"{word.plain} " for word in each) for each in (words, theirs))
        for here, there, size in Levenshtein.editops(*texts).as_matching_blocks():
            matched = ((here + step, there + step) for step in range(size))
            cuts += [(ends[ours], their_ends[its]) for ours, its in matched if ours in ends and its in their_ends]
        for (first, their_first), (stop, their_stop) in pairwise(cuts):
            part = theirs[their_first:their_stop]
            yield _Swap(first, stop, _joined(part)), [piece for word in part for piece in other[word.start : word.end]]


def _joined(words: Sequence[_Word]) -> str:
    return " ".join(word.plain for word in words)


def _adjoin(words: Sequence[_Word], swap: _Swap) -> bool:
    """Whether no timestamp stands between the words."""
    return all(left.end == right.start for left, right in pairwise(words[swap.first : swap.stop]))
