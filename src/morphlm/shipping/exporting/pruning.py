"""Pruning by entropy (Stolcke 1998), after which the n-grams that stay are fitted to do the work of those that went."""

import numpy as np
from numpy.typing import NDArray

from morphlm.progress import Progress
from morphlm.shipping.exporting.backoff import Backoff
from morphlm.shipping.exporting.frequencies import Frequencies, frequencies
from morphlm.shipping.trie import Doubles, Trie

_KEPT_A_ROUND = 0.5  # at least
_REFITS = 6
_BISECTIONS, _NEAR_ENOUGH = 40, 0.998
_TINY = 1e-30
_NODES_AT_ONCE = 1 << 20


def prune(model: Backoff, ngrams: int, order: int, progress: Progress) -> Backoff:
    """The model itself, if it is within both limits."""
    if model.ngrams <= ngrams and model.trie.order <= order:
        return model
    shares, first = frequencies(model, progress), model.ngrams
    while model.ngrams > ngrams or model.trie.order > order:
        progress("pruning", (first - model.ngrams) / max(first - ngrams, first - model.ngrams, 1), "")
        if model.trie.order > order:
            kept = np.arange(len(model.trie)) < model.trie.spans[order].start
        else:
            gains = _gains(model, shares.before + model.expected)
            kept = _best(model.trie, gains, max(ngrams, int(model.ngrams * _KEPT_A_ROUND)))
            del gains
        shares = Frequencies(shares.before[kept], shares.ending[kept])
        model = model.select(kept)
        model = _refitted(model, shares)
    return model


def _gains(model: Backoff, weights: Doubles) -> NDArray[np.float32]:
    """The nats a token that would be lost if each n-gram alone were dropped."""
    trie, gains = model.trie, np.zeros(len(model.trie), np.float32)
    room = np.maximum(1 - trie.sum_by_history(model.probability[trie.suffix]), _TINY)
    for start in range(trie.words + 1, len(trie), _NODES_AT_ONCE):
        nodes = slice(start, start + _NODES_AT_ONCE)
        history, own = trie.history[nodes], model.probability[nodes] + _TINY
        lower, backoff = model.probability[trie.suffix[nodes]] + _TINY, model.backoff[history]
        rest = backoff * room[history]
        after = (rest + own) / (room[history] + lower)
        gains[nodes] = weights[history] * (own * np.log(own / (after * lower)) + rest * np.log(backoff / after))
    return gains


def _best(trie: Trie, gains: NDArray[np.float32], ngrams: int) -> NDArray[np.bool_]:
    """Just under so many nodes: those that pay a price each, which is found by bisection."""
    noise = np.random.default_rng(0).random(len(gains), np.float32)  # many gains are equal
    gains = np.asarray((np.maximum(gains, 0) + 1e-20) * (1 + noise / 100), np.float32)
    low, high = 1e-21, 1e3
    best = np.arange(len(trie)) <= trie.words
    longer = max(ngrams - trie.words, 1)
    price = float(np.partition(gains, -longer)[-longer])
    for attempt in range(_BISECTIONS):
        kept = trie.paying(gains, price)
        count = np.count_nonzero(kept) - 1
        if count > ngrams:
            low = price
        else:
            high, best = price, kept
            if count >= _NEAR_ENOUGH * ngrams:
                break
        guess = price * (count / ngrams / (0.5 + _NEAR_ENOUGH / 2)) ** 1.3
        price = guess if low < guess < high and attempt < 6 else (low * high) ** 0.5
    return best


def _refitted(model: Backoff, shares: Frequencies) -> Backoff:
    """The probabilities that best predict a text with these frequencies (Suresh et al. 2019).

    A history's word competes for the tokens that start there, and for those that back off to it from a longer history
    that does not list the word. Each step divides the word's uses by those chances, which cannot lower the likelihood.
    """
    trie, probability = model.trie, model.probability
    uses = np.maximum(shares.ending - trie.sum_by_suffix(shares.ending), 0)
    backing = np.maximum(shares.before - trie.sum_by_history(shares.ending), 0)
    starting = np.maximum(shares.before - trie.sum_by_suffix(shares.before), 0)
    held = 1e-4 * shares.before[trie.history] + _TINY  # chances that keep to the old value, where there are no others
    uses += held * probability
    for _ in range(_REFITS):
        loads = backing / np.maximum(1 - trie.sum_by_history(probability[trie.suffix]), 1e-6)
        totals = starting + trie.sum_by_suffix(loads)
        probability = uses / (np.maximum(totals[trie.history] - trie.sum_by_suffix(loads[trie.history]), 0) + held)
        probability[0] = 0
        sums = trie.sum_by_history(probability) + backing / (totals + _TINY)
        probability /= np.where(shares.before > _TINY**0.5, sums, 1)[trie.history]
    return Backoff.normalised(model.words, trie, probability, model.expected)
