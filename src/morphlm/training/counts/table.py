"""From a trained network and its texts to the section "ngrams": gather, weigh, prune, and weigh again."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from morphlm.memory_limit import one_blas_thread
from morphlm.models import _core
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import NGRAM, Floats
from morphlm.progress import Progress
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import END, encode
from morphlm.training._trainer import LOSS_STEPS_A_NAT
from morphlm.training.counts.frequent_lines import FEWEST_COPIES, FrequentLines
from morphlm.training.counts.statistics import Statistics, gather
from morphlm.training.counts.weighting import Doubles, HeldOut, TextLoss, Weighting, fitted, totals
from morphlm.training.ngrams.counting import Numbers

_STAGE = "weighing counts"
_PRICE = 1e-8  # the nats a token that an n-gram must gain: 1% of perplexity for a million, which take 24 MB
_STEPS, _STEPS_AGAIN = 100, 40
_MOST_HELD_OUT = 150_000  # tokens
_TOKENS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class CountsTable:
    section: NDArray[np.uint8]
    ngrams: int
    trust: NDArray[np.float64] | None = None  # the parameters that weighed them
    pruning: tuple[NDArray[np.float64], float] | None = None  # those that ranked them, and the least worth that stayed
    has_frequent_lines: bool = False


def fit_counts(
    network: ClblBackend,
    corpus: Corpus,
    held: Sequence[str],
    progress: Progress,
    learnt: NDArray[np.bool_] | None = None,
    like: CountsTable | None = None,
    threads: int = 1,
    token_losses: NDArray[np.uint8] | None = None,
    fewest_copies: int = FEWEST_COPIES,
) -> CountsTable:
    """The counts of `corpus` that best add to `network` on the sentences `held`. With none, they are not fitted.

    Only words that the network has `learnt` are judged by: those of `corpus`, unless it has had other text too.
    With no sentences, they are weighed and pruned as the table `like` was. A line that occurs `fewest_copies` times
    keeps its frequency.
    """
    evidence = evidence_of(network, corpus, progress, threads, token_losses)
    kept, longer = np.ones(len(evidence.count), np.bool_), np.arange(evidence.words, len(evidence.count))
    if not len(longer):
        return _table(evidence, kept, np.empty(0, np.float32))
    trust, frequent = Weighting(evidence), FrequentLines.of(evidence, corpus, fewest_copies)
    pruning = like.pruning if like else None
    with one_blas_thread():
        if held:
            progress(_STAGE, 0.6, "")
            text = held_out_text(network, corpus, held, corpus.counts > 0 if learnt is None else learnt)
            held_out = HeldOut.of(evidence, kept, *text)
            trust.parameters = fitted(trust.parameters, [TextLoss(trust, held_out)], _STEPS)
            worth = _worth(evidence, g := trust.weights(longer))
            pruning = trust.parameters, _least_worth(evidence, worth, g, held_out)
            kept = worth >= pruning[1]
            progress(_STAGE, 0.9, "")
            lesson = TextLoss(trust, HeldOut.of(evidence, kept, *text))
            trust.parameters = fitted(trust.parameters, [lesson], _STEPS_AGAIN)
        elif like and like.trust is not None and pruning:
            trust.parameters = pruning[0]
            kept = _worth(evidence, trust.weights(longer)) >= pruning[1]
            trust.parameters = like.trust
        return replace(weighed_table(evidence, kept, trust, frequent), pruning=pruning)


def evidence_of(
    network: ClblBackend,
    corpus: Corpus,
    progress: Progress,
    threads: int,
    token_losses: NDArray[np.uint8] | None = None,
) -> Statistics:
    """With the `token_losses` that training recorded, the text is not scored again."""
    text = corpus.with_beginnings(corpus.tokens)
    surprise: NDArray[np.floating]
    if token_losses is None:
        surprise = _surprise(network, corpus.words, text, threads, progress)
    else:
        surprise = np.zeros(len(text), np.float16)
        surprise[text != len(corpus.words)] = (np.arange(256) / LOSS_STEPS_A_NAT).astype(np.float16)[token_losses]
    return gather(text, surprise, len(corpus.words) + 1, network.order, threads)


def weighed_table(
    evidence: Statistics, kept: NDArray[np.bool_], trust: Weighting, frequent: FrequentLines
) -> CountsTable:
    """Of the n-grams that are `kept`, and those of the `frequent` lines."""
    kept = kept.copy()
    kept[frequent.used] = True
    rows, g = np.flatnonzero(kept)[evidence.words :], np.zeros(len(kept), np.float32)
    g[rows] = trust.weights(rows)
    table = _table(evidence, kept, frequent.raised(evidence, g)[rows])
    return replace(table, trust=trust.parameters, has_frequent_lines=len(frequent.used) > 0)


def _surprise(network: ClblBackend, words: Sequence[str], text: Numbers, threads: int, progress: Progress) -> Floats:
    """-ln P at each place, and 0 for `<s>`. The text is scored in stretches, each as if it began a sentence."""
    spellings = np.array([b"\n" if word == END else encode(word) for word in words], object)
    surprise = np.zeros(len(text), np.float32)

    def score(start: int) -> int:
        places = start + np.flatnonzero(text[start : start + _TOKENS_AT_ONCE] != len(words))
        log10 = network.score_sentences(b" ".join(spellings[text[places]].tolist()).split(b"\n")).log10
        surprise[places] = log10[: len(places)] * -np.log(10)
        return start

    with ThreadPoolExecutor(threads) as pool:
        for start in pool.map(score, range(0, len(text), _TOKENS_AT_ONCE)):
            progress(_STAGE, 0.5 * start / len(text), "")
    return surprise


def held_out_text(
    network: ClblBackend, corpus: Corpus, held: Sequence[str], learnt: NDArray[np.bool_]
) -> tuple[Numbers, NDArray[np.float64]]:
    """The sentences as a text, and the network's probability at each place, or 0 if the word is not from training."""
    found = corpus.numbered(held)
    log10 = network.score_sentences([encode(sentence) for sentence in held]).log10.astype(np.float64)
    probabilities = np.where((found >= 0) & learnt[found], 10**log10, 0)[:_MOST_HELD_OUT]
    text = corpus.with_beginnings(np.where(found >= 0, found, corpus.unknown)[:_MOST_HELD_OUT].astype(np.int32))
    by_place = np.zeros(len(text))
    by_place[text != len(corpus.words)] = probabilities
    return text, by_place


def _worth(evidence: Statistics, g: Floats) -> Doubles:
    """How far each n-gram moves the distribution after its history."""
    e, longer = evidence, slice(evidence.words, None)
    alpha = g / totals(e.history[longer], g, len(e.count))[e.history[longer]]
    moved = (
        (e.occasions[e.history[longer]] - 0.7) * alpha * np.log1p(alpha * np.exp(np.minimum(e.surprise[longer], 30)))
    )
    worth = np.append(np.full(e.words, np.inf), moved)
    for span in reversed(e.lengths()):  # an n-gram cannot be stored without its history and its suffix
        np.maximum.at(worth, e.history[span], worth[span].copy())
        np.maximum.at(worth, e.suffix[span], worth[span].copy())
    return worth


def _least_worth(evidence: Statistics, worth: Doubles, g: Floats, held_out: HeldOut) -> float:
    """Where to cut, so that the n-grams that stay meet their price."""

    def cost(least: float) -> float:
        weights = np.where(worth[held_out.ngrams] >= least, g[held_out.ngrams - evidence.words], 0)
        return held_out.loss(weights) / len(held_out.network) + _PRICE * int(np.count_nonzero(worth >= least))

    return float(min(np.quantile(worth[evidence.words :], 1 - 0.75 ** np.arange(20)), key=cost))


def _table(evidence: Statistics, kept: NDArray[np.bool_], g: Floats) -> CountsTable:
    """`g` is of the n-grams that are kept, from length 2."""
    e, place = evidence, np.cumsum(kept, dtype=np.int32) - 1
    rows = np.flatnonzero(kept)[e.words :]
    ngrams = np.zeros(e.words + len(rows), NGRAM)
    z = totals(place[e.history[rows]], g, len(ngrams))
    ngrams["suffix"] = np.append(e.suffix[: e.words], place[e.suffix[rows]]).view(np.uint32)
    ngrams["oldest"] = e.oldest[kept]
    ngrams["alpha"][e.words :] = g / z[place[e.history[rows]]]
    ngrams["gamma"] = 1 / z
    return CountsTable(_core.ngram_table(ngrams, e.words), len(rows))
