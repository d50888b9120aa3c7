"""A list of commands will be said again, so its own lines must be no less likely than Kneser-Ney makes them.

Lines that are held out cannot show that: if each command is listed once, none of them is ever in the rest.
"""

import math
from dataclasses import dataclass

import numpy as np

from morphlm.text.corpus import Corpus
from morphlm.training.counts.statistics import Statistics
from morphlm.training.counts.weighting import Doubles, Objective
from morphlm.training.data.held_out import is_phrase_list
from morphlm.training.data.line_index import LineIndex
from morphlm.training.ngrams.counting import NgramCounter
from morphlm.training.ngrams.kneser_ney import count_ngrams, estimate

_ORDER = 4  # that of `train-kn`
_MARGIN = 0.9  # of Kneser-Ney's loss above the least possible. The rest is left for unseen words.
_FEWEST_PULLING = 100  # tokens' worth, since the prior pulls too
_FIRMNESS = 20  # nats for each held-out token, if the loss above the least possible is e times too high


@dataclass(frozen=True)
class PhraseList:
    sentences: list[str]  # each once
    times: Doubles  # for each of their tokens, how often its line occurs
    most_loss: float  # -ln of the probability that Kneser-Ney gives to the whole list

    @classmethod
    def of(cls, corpus: Corpus, order: int) -> "PhraseList | None":
        """None if the text is not a list."""
        lines = LineIndex(corpus)
        if not is_phrase_list(lines):
            return None
        times = np.repeat(lines.copies[lines.is_first], lines.sizes[lines.is_first]).astype(np.float64)
        return cls(lines.sentences(lines.is_first), times, _kneser_ney_loss(corpus, order))

    def penalty(self, own_loss: Objective, stats: Statistics, held_out: int) -> Objective:
        """It costs nothing while the loss of the list's own lines is well below the most allowed. So many `held_out`
        tokens pull the other way."""
        least, firmness = _least_loss(stats), _FIRMNESS * max(held_out, _FEWEST_PULLING)

        def loss_and_gradient(parameters: Doubles) -> tuple[float, Doubles]:
            loss, gradient = own_loss(parameters)
            excess, allowed = loss - least, _MARGIN * (self.most_loss - least)
            if excess <= allowed or allowed <= 0:
                return 0, np.zeros_like(gradient)
            over = math.log(excess / allowed)
            return firmness * over**2, 2 * firmness * over / excess * gradient

        return loss_and_gradient


def _kneser_ney_loss(corpus: Corpus, order: int) -> float:
    begin, order = len(corpus.words), min(order, _ORDER)
    levels = count_ngrams(NgramCounter(corpus.with_beginnings(corpus.tokens), begin + 1), [0] * order)
    loss, is_opening = 0.0, levels[0].last == begin
    for level, (probabilities, _) in zip(levels[1:], list(estimate(levels))[1:], strict=True):
        is_opening = is_opening[level.history]
        is_longest = is_opening | (level is levels[-1])
        loss -= float(level.counts[is_longest] @ np.log(probabilities[is_longest]))
    return loss


def _least_loss(stats: Statistics) -> float:
    """That of the relative frequencies, which no model of this order can beat on the text."""
    ngrams = np.arange(stats.words, len(stats.count))
    longest = ngrams[stats.is_longest(ngrams)]
    counts = stats.count[longest].astype(np.float64)
    return -float(counts @ np.log(counts / stats.count[stats.history[longest]]))
