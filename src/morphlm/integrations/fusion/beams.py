"""How a model's scores enter a beam search without changing how long its output is.

Log probabilities are negative, so adding them rewards stopping. Under a mean over tokens they reward loops of likely
words. So a piece is scored against what letters usually cost, and the beams of one input only trade probability among
themselves: a text that the decoder is sure of pays nothing for its words. The constants were chosen on the validation
recordings of `benchmarks/whisper.py`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphlm.integrations.fusion.reading import has_letters
from morphlm.integrations.fusion.repetition import loop_pieces
from morphlm.integrations.fusion.scoring import Place, WordScores
from morphlm.text.tokenisers import Tokeniser

Doubles = NDArray[np.float64]
Pieces = NDArray[np.int64]

IMPOSSIBLE = -1e4  # in place of minus infinity, which cannot be subtracted

# In nats, before the weight. Beams with equally many pieces have covered unequal parts of the input, and the refund
# for each letter lets them compete.
_LETTER_REFUND, _WORD_COST, _END_COST = 1.8, 2.0, 2.5
_LOOP_COST, _FREE_REPEATS = 1.0, 3  # for each repeat after those, whatever the weight: people do repeat themselves


class Beam(NamedTuple):
    place: Place
    written: tuple[int, ...] = ()  # since the prompt, without special pieces
    length: int = 0  # with them
    score: float = 0.0  # as the search has summed it


class BeamFusion:
    """Not thread-safe."""

    def __init__(self, scores: WordScores, tokeniser: Tokeniser) -> None:
        self._scores, self._spellings = scores, tokeniser.spellings
        self._letters = np.array([*map(_letters_in, tokeniser.spellings), 0])  # the last is for any id beyond them
        self._boundaries = np.array(sorted(scores.boundaries))

    def start(self, prompt: Sequence[int]) -> Beam:
        place = Place()
        for piece in prompt:
            place = self._scores.after(place, piece)
        return Beam(place)

    def extended(self, beam: Beam, piece: int, score: float) -> Beam:
        is_text = piece < len(self._spellings) and self._spellings[piece]
        written = (*beam.written, piece) if is_text else beam.written
        return Beam(self._scores.after(beam.place, piece), written, beam.length + 1, beam.score + score)

    def additions(
        self, beams: Sequence[Beam], width: int, pieces: Pieces, log_probabilities: Doubles, weight: float, bonus: float
    ) -> Doubles:
        """What to add to the decoder's `log_probabilities` of `pieces`. Each beam has a row, and each input `width`."""
        letters = self._letters.take(pieces, mode="clip")
        changes = np.array(self._scores.changes([beam.place for beam in beams], pieces.tolist()))
        nats, words = math.log(10) * changes[..., 0], changes[..., 1]
        added = weight * (nats + _LETTER_REFUND * letters + (bonus - _WORD_COST) * words)

        # How likely its first word is says nothing of whether another sentence follows.
        is_first_word = (letters > 0) & np.array([[beam.place.is_between_sentences()] for beam in beams])
        added -= is_first_word * _log_mean(added, np.where(is_first_word, log_probabilities, IMPOSSIBLE))
        has_text = np.array([[bool(beam.written)] for beam in beams])
        added -= weight * _END_COST * (has_text & np.isin(pieces, self._boundaries))

        totals = log_probabilities + np.array([[beam.score] for beam in beams])
        by_input = (len(beams) // width, -1)
        added -= _log_mean(added.reshape(by_input), totals.reshape(by_input)).repeat(width, axis=0)

        for beam, row, candidates in zip(beams, added, pieces, strict=True):
            _charge_loops(beam, row, candidates)
        return np.asarray(added)


def _letters_in(spelling: bytes) -> int:
    """With its space. A letter counts at its first byte, and punctuation has none."""
    return sum(not 0x80 <= byte < 0xC0 for byte in spelling) if has_letters(spelling) else 0


def _log_mean(added: Doubles, log_weights: Doubles) -> Doubles:
    """By how much adding these raises the logarithm of each row's sum."""
    before = np.logaddexp.reduce(log_weights, 1, keepdims=True)
    after = np.logaddexp.reduce(log_weights + added, 1, keepdims=True)
    return np.asarray(after - before)


def _charge_loops(beam: Beam, added: Doubles, pieces: Pieces) -> None:
    """A piece of a loop gets no help. It also pays the beam's mean cost, so that a loop cannot improve that mean."""
    for piece, times in loop_pieces(beam.written).items():
        mean_cost = max(-beam.score / beam.length, 0)
        cost = mean_cost + _LOOP_COST * max(times - _FREE_REPEATS, 0)
        added[pieces == piece] = np.minimum(added[pieces == piece], 0) - cost
