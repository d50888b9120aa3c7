"""How often each n-gram occurs in the text that a back-off model would write.

The usual estimate multiplies the probabilities of its words from the first on, and so trusts the lower orders as they
stand. Kneser-Ney's are not frequencies, and pruning by them does great harm (Chelba et al. 2010). So the model is run
as a Markov chain, whose state is the longest listed end of the history.
"""

from typing import NamedTuple

import numpy as np

from morphlm.progress import Progress
from morphlm.shipping.exporting.backoff import Backoff
from morphlm.shipping.trie import Doubles, Trie

_STEPS_PAST_ORDER, _STEPS_AVERAGED = 3, 4


class Frequencies(NamedTuple):
    """For each node, as shares of all tokens."""

    before: Doubles  # the tokens that it comes before
    ending: Doubles  # the tokens that it ends in. After each history, these sum to no more than the other.


def frequencies(model: Backoff, progress: Progress) -> Frequencies:
    trie, steps = model.trie, model.trie.order + _STEPS_PAST_ORDER + _STEPS_AVERAGED
    ends, begin = np.flatnonzero(trie.last == model.words.index(b"</s>")), len(model.words)
    states, mean = np.zeros((2, len(trie)))
    states[trie.spans[0]] = model.probability[trie.spans[0]]
    for step in range(steps):
        progress("weighing histories", step / steps, "")
        states[begin], states[ends] = states[ends].sum(), 0
        states *= 1 / states.sum()
        if step >= steps - _STEPS_AVERAGED:
            mean += states
        if step < steps - 1:
            states = _uses(model, states)
    del states
    mean /= _STEPS_AVERAGED
    ending = _handed_down(trie, _uses(model, mean.copy()))
    return Frequencies(_handed_down(trie, mean), ending)


def _uses(model: Backoff, states: Doubles) -> Doubles:
    """How often each n-gram gives the next word its probability. Overwrites `states`."""
    trie, reach = model.trie, _handed_down(model.trie, states, model.backoff)
    uses = reach[trie.history]
    reach *= model.backoff
    uses -= trie.sum_by_suffix(reach[trie.history])  # what backs off does not take the words that it listed itself
    uses *= model.probability
    return np.maximum(uses, 0, out=uses)


def _handed_down(trie: Trie, values: Doubles, shares: Doubles | None = None) -> Doubles:
    """In place, each node adds its value, or a share of it, to its suffix's."""
    for span in reversed(trie.spans):
        given = values[span] if shares is None else values[span] * shares[span]
        values[: span.start] += np.bincount(trie.suffix[span], given, span.start)
    return values
