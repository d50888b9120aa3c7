"""From a trained network and its texts to the section "ngram_weights": gather, weight, prune, and weight again."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from morphlm.memory_limit import one_blas_thread
from morphlm.models import _core
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats, Sections
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import END, encode
from morphlm.training._trainer import LOSS_STEPS_A_NAT
from morphlm.training.counts.frequent_lines import FEWEST_COPIES, FrequentLines
from morphlm.training.counts.statistics import Statistics, gather
from morphlm.training.counts.weighting import Doubles, HeldOut, Weighting, fitted, totals
from morphlm.training.ngrams.counting import Numbers
from morphlm.training.validation import Validation
from morphlm.training.workspace import Workspace

_STAGE = "weighing counts"
_PRICE = 1.1e-8  # the nats a token that an n-gram must gain: 1.1% of perplexity for a million, which take 7.5 MB
_STEPS, _STEPS_AGAIN = 100, 40
_MOST_HELD_OUT = 150_000  # tokens
_TOKENS_AT_ONCE = 1 << 17
_WEIGHTED_NGRAM = np.dtype([("history", np.uint32), ("last", np.uint32), ("weight", np.float32)])


@dataclass(frozen=True)
class CountsTable:
    section: NDArray[np.uint8]
    ngrams: int
    parameters: Doubles | None = None  # that weighted them
    pruning: tuple[Doubles, float] | None = None  # the parameters that ranked them, and the least worth that stayed
    has_frequent_lines: bool = False

    @classmethod
    def of(cls, history: NDArray[np.integer], last: NDArray[np.integer], g: Floats, words: int) -> "CountsTable":
        """Of n-grams in order of length, from 2. A history is a word, or `words` plus a place in this list."""
        ngrams = np.empty(len(g), _WEIGHTED_NGRAM)
        ngrams["history"], ngrams["last"], ngrams["weight"] = history, last, g
        return cls(_core.count_table(ngrams, words), len(g))

    def added_to(self, sections: Sections) -> Sections:
        metadata = json.loads(bytes(sections["metadata"])) | {"ngrams": self.ngrams}
        return sections | {"ngram_weights": self.section, "metadata": json.dumps(metadata).encode()}


def fit_counts(
    network: ClblBackend,
    validation: Validation,
    workspace: Workspace,
    like: CountsTable | None = None,
    token_losses: NDArray[np.uint8] | None = None,
    fewest_copies: int = FEWEST_COPIES,
) -> CountsTable:
    """The counts of the validation's training text that best add to `network` on its held-out sentences.

    With no sentences, they are weighted and pruned as the table `like` was. A line that occurs `fewest_copies` times
    keeps its frequency.
    """
    stats = statistics_of(network, validation.corpus, workspace, token_losses)
    kept, longer = stats.everything(), np.arange(stats.words, len(stats.count))
    if not len(longer):
        return _table(stats, kept, np.empty(0, np.float32))
    weighting, frequent = Weighting(stats), FrequentLines(stats, validation.corpus, fewest_copies)
    pruning = like.pruning if like else None
    with one_blas_thread():
        if validation.sentences:
            workspace.progress(_STAGE, 0.6, "")
            text = held_out_text(network, validation)
            held_out = HeldOut.of(stats, kept, *text)
            weighting.parameters = fitted(weighting.parameters, [weighting.loss_of(held_out)], _STEPS)
            g = weighting.weights(longer)
            worth = _worth(stats, g)
            pruning = weighting.parameters, _least_worth(stats, worth, g, held_out)
            kept = worth >= pruning[1]
            workspace.progress(_STAGE, 0.9, "")
            after_pruning = weighting.loss_of(HeldOut.of(stats, kept, *text))
            weighting.parameters = fitted(weighting.parameters, [after_pruning], _STEPS_AGAIN)
        elif like and like.parameters is not None and pruning:
            weighting.parameters = pruning[0]
            kept = _worth(stats, weighting.weights(longer)) >= pruning[1]
            weighting.parameters = like.parameters
        return replace(weighted_table(weighting, kept, frequent), pruning=pruning)


def statistics_of(
    network: ClblBackend, corpus: Corpus, workspace: Workspace, token_losses: NDArray[np.uint8] | None = None
) -> Statistics:
    """With the `token_losses` that training recorded, the text is not scored again."""
    text = corpus.with_beginnings(corpus.tokens)
    loss: NDArray[np.floating]
    if token_losses is None:
        loss = _score_text(network, corpus.words, text, workspace)
    else:
        loss = np.zeros(len(text), np.float16)
        loss[text != len(corpus.words)] = (np.arange(256) / LOSS_STEPS_A_NAT).astype(np.float16)[token_losses]
    return gather(text, loss, len(corpus.words) + 1, network.order, workspace.threads)


def weighted_table(weighting: Weighting, kept: NDArray[np.bool_], frequent: FrequentLines) -> CountsTable:
    """Of the n-grams that are `kept`, and those of the `frequent` lines."""
    stats, kept = weighting.stats, kept.copy()
    kept[frequent.used] = True
    rows, g = np.flatnonzero(kept)[stats.words :], np.zeros(len(kept), np.float32)
    g[rows] = weighting.weights(rows)
    table = _table(stats, kept, frequent.raised(stats, g)[rows])
    return replace(table, parameters=weighting.parameters, has_frequent_lines=len(frequent.used) > 0)


def _score_text(network: ClblBackend, words: Sequence[str], text: Numbers, workspace: Workspace) -> Floats:
    """-ln P at each place, and 0 for `<s>`. The text is scored in stretches, each as if it began a sentence."""
    spellings = np.array([b"\n" if word == END else encode(word) for word in words], object)
    loss = np.zeros(len(text), np.float32)

    def score(start: int) -> int:
        places = start + np.flatnonzero(text[start : start + _TOKENS_AT_ONCE] != len(words))
        log10 = network.score_sentences(b" ".join(spellings[text[places]].tolist()).split(b"\n")).log10
        loss[places] = log10[: len(places)] * -np.log(10)
        return start

    with ThreadPoolExecutor(workspace.threads) as pool:
        for start in pool.map(score, range(0, len(text), _TOKENS_AT_ONCE)):
            workspace.progress(_STAGE, 0.5 * start / len(text), "")
    return loss


def held_out_text(network: ClblBackend, validation: Validation) -> tuple[Numbers, Doubles]:
    """The sentences as a text, and the network's probability at each place, or 0 if the word is not known."""
    corpus, tokens = validation.corpus, validation.tokens[:_MOST_HELD_OUT]
    probabilities = np.zeros(len(validation.tokens))
    probabilities[validation.is_known] = 10 ** validation.scores(network).astype(np.float64)
    text = corpus.with_beginnings(np.where(tokens >= 0, tokens, corpus.unknown).astype(np.int32))
    by_place = np.zeros(len(text))
    by_place[text != len(corpus.words)] = probabilities[: len(tokens)]
    return text, by_place


def _worth(stats: Statistics, g: Floats) -> Doubles:
    """How far each n-gram moves the distribution after its history."""
    longer = slice(stats.words, None)
    alpha = g / totals(stats.history[longer], g, len(stats.count))[stats.history[longer]]
    moved = (
        (stats.passages[stats.history[longer]] - 0.7)
        * alpha
        * np.log1p(alpha * np.exp(np.minimum(stats.loss[longer], 30)))
    )
    worth = np.append(np.full(stats.words, np.inf), moved)
    for span in reversed(stats.lengths()):  # an n-gram cannot be stored without its history and its suffix
        np.maximum.at(worth, stats.history[span], worth[span].copy())
        np.maximum.at(worth, stats.suffix[span], worth[span].copy())
    return worth


def _least_worth(stats: Statistics, worth: Doubles, g: Floats, held_out: HeldOut) -> float:
    """Where to cut, so that the n-grams that stay meet their price."""

    def cost(least: float) -> float:
        weights = np.where(worth[held_out.ngrams] >= least, g[held_out.ngrams - stats.words], 0)
        return held_out.loss(weights) / len(held_out.network) + _PRICE * int(np.count_nonzero(worth >= least))

    return float(min(np.quantile(worth[stats.words :], 1 - 0.9 ** np.arange(53)), key=cost))


def _table(stats: Statistics, kept: NDArray[np.bool_], g: Floats) -> CountsTable:
    """`g` is of the n-grams that are kept, from length 2."""
    place = np.cumsum(kept, dtype=np.int32) - 1
    rows = np.flatnonzero(kept)[stats.words :]
    return CountsTable.of(place[stats.history[rows]], stats.last[rows], g, stats.words)
