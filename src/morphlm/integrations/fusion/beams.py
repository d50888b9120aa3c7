"""How a model's scores enter a beam search without changing how long its output is.

Log probabilities are negative, so adding them rewards stopping. Under a mean over tokens they reward loops of likely
words. So a piece is scored against what letters usually cost, and the beams of one input only trade probability among
themselves: a text that the decoder is sure of pays nothing for its words. The constants were chosen on the validation
recordings of `benchmarks/whisper.py`.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphlm.integrations.fusion.text_to_tokens import has_letters
from morphlm.integrations.fusion.word_scores import Place, WordScores
from morphlm.text.subword_tokenisers import Tokeniser

Doubles = NDArray[np.float64]
Pieces = NDArray[np.int64]

IMPOSSIBLE = -1e4  # in place of minus infinity, which cannot be subtracted

# In nats, before the weight. Beams with equally many pieces have covered unequal parts of the input, and the refund
# for each letter lets them compete.
_LETTER_REFUND, _WORD_COST, _END_COST = 1.8, 2.0, 2.5
_MOST_LETTERS = 5  # that are refunded in one piece, or long and common words would take the place of what was said
_LOOP_COST, _FREE_REPEATS = 1.0, 3  # for each repeat after those, whatever the weight: people do repeat themselves
_RECENT, _MOST_REPEATED = 8, 4  # pairs of pieces


class Beam(NamedTuple):
    place: Place
    written: tuple[int, ...] = ()  # since the prompt, without special pieces
    length: int = 0  # with them
    score: float = 0.0  # with the model
    own: float = 0.0  # without it
    loan: float = 0.0  # by how much the search's sum is above `score`, until the next step


class Step(NamedTuple):
    """With a row for each beam, and a column for each of its candidates."""

    added: Doubles  # to the decoder's log probabilities, loans and their repayment included
    loop_costs: Doubles
    loans: Doubles


class BeamFusion:
    """Not thread-safe."""

    def __init__(self, scores: WordScores, tokeniser: Tokeniser) -> None:
        self._scores, self._spellings = scores, tokeniser.spellings
        self._letters = np.minimum([*map(_letters_in, tokeniser.spellings), 0], _MOST_LETTERS)  # 0 for ids beyond them
        self._boundaries = np.array(sorted(scores.boundaries))

    def start(self, prompt: Sequence[int], *, is_copy: bool) -> Beam:
        """A search starts with copies of one beam, and goes on from the first alone."""
        place = Place()
        for piece in prompt:
            place = self._scores.after(place, piece)
        return Beam(place, score=IMPOSSIBLE, own=IMPOSSIBLE) if is_copy else Beam(place)

    def extended(self, beam: Beam, piece: int, given: float, own: float, loan: float) -> Beam:
        """`given` is the piece's score as the search got it, and `own` the decoder's, less any cost of a loop."""
        is_text = piece < len(self._spellings) and self._spellings[piece]
        written = (*beam.written, piece) if is_text else beam.written
        score = beam.score + beam.loan + given - loan
        return Beam(self._scores.after(beam.place, piece), written, beam.length + 1, score, beam.own + own, loan)

    def step(
        self, beams: Sequence[Beam], width: int, pieces: Pieces, log_probabilities: Doubles, weight: float, bonus: float
    ) -> Step:
        """`log_probabilities` are the decoder's, of `pieces`. Each beam has a row, and each input `width` of them."""
        letters = self._letters.take(pieces, mode="clip")
        changes = np.array(self._scores.changes([beam.place for beam in beams], pieces.tolist()))
        nats, words = math.log(10) * changes[..., 0], changes[..., 1]
        added = weight * (nats + _LETTER_REFUND * letters + (bonus - _WORD_COST) * words)

        # How likely its first word is says nothing of whether another sentence follows.
        is_first_word = (letters > 0) & np.array([[beam.place.is_between_sentences()] for beam in beams])
        added -= is_first_word * _log_mean(added, np.where(is_first_word, log_probabilities, IMPOSSIBLE))
        has_text = np.array([[bool(beam.written)] for beam in beams])
        is_end = np.isin(pieces, self._boundaries)
        added -= weight * _END_COST * (has_text & is_end)

        totals = log_probabilities + np.array([[beam.score] for beam in beams])
        by_input = (len(beams) // width, -1)
        added -= _log_mean(added.reshape(by_input), totals.reshape(by_input)).repeat(width, axis=0)

        continues_loop, loop_costs = _loops(beams, pieces)
        added = np.where(continues_loop, np.minimum(added, 0), added) - loop_costs

        own = log_probabilities - loop_costs + np.array([[beam.own] for beam in beams])
        own, fused = (np.where(is_end, -np.inf, each).reshape(by_input) for each in (own, totals + added))
        loans = _loans(own, fused, width).reshape(added.shape)
        return Step(added + loans - np.array([[beam.loan] for beam in beams]), loop_costs, loans)


def _letters_in(spelling: bytes) -> int:
    """With its space. A letter counts at its first byte, and punctuation has none."""
    return sum(not 0x80 <= byte < 0xC0 for byte in spelling) if has_letters(spelling) else 0


def _log_mean(added: Doubles, log_weights: Doubles) -> Doubles:
    """By how much adding these raises the logarithm of each row's sum."""
    before = np.logaddexp.reduce(log_weights, 1, keepdims=True)
    after = np.logaddexp.reduce(log_weights + added, 1, keepdims=True)
    return np.asarray(after - before)


def _loops(beams: Sequence[Beam], pieces: Pieces) -> tuple[NDArray[np.bool_], Doubles]:
    """Which pieces continue a loop, and what they pay: the beam's mean cost, so that a loop cannot improve it."""
    continues_loop = np.zeros(pieces.shape, np.bool_)
    costs = np.zeros(pieces.shape)
    for row, beam in enumerate(beams):
        for piece, times in _loop_pieces(beam.written).items():
            place = row, pieces[row] == piece
            continues_loop[place] = True
            costs[place] = max(-beam.score / beam.length, 0) + _LOOP_COST * max(times - _FREE_REPEATS, 0)
    return continues_loop, costs


def _loop_pieces(pieces: Sequence[int]) -> dict[int, int]:
    """The pieces that would continue a loop, each with the number of times that it has followed the last piece.

    A text is in a loop if most of its latest pairs of pieces came before. That also finds a loop that varies.
    """
    pairs = list(pairwise(pieces))
    earlier, recent = set(pairs[:-_RECENT]), pairs[-_RECENT:]
    if len(recent) - len(set(recent) - earlier) <= _MOST_REPEATED:
        return {}
    return Counter(second for first, second in pairs if first == pieces[-1])


def _loans(own: Doubles, fused: Doubles, width: int) -> Doubles:
    """What keeps the decoder's own best hypothesis as the last beam. There is a row of totals for each input.

    If the model leads all beams away from the input, the decoder loses its place, and invents the rest.
    """
    loans = np.zeros(own.shape)
    if 1 < width <= own.shape[1]:
        for loan, best, totals in zip(loans, own.argmax(1), fused, strict=True):
            last, before = np.sort(totals)[-width:][:2]
            if totals[best] < last:
                loan[best] = (last + before) / 2 - totals[best]
    return loans
