"""What an error in each weight would cost, to second order, from text that the model writes itself."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from morphlm.models.backend import Backend, Ngram, histories_of
from morphlm.models.clbl_file import Floats
from morphlm.models.sampling import draw_tokens
from morphlm.shipping.trie import Doubles
from morphlm.training.stored.tables import Stored

_HISTORIES, _SENTENCES_AT_ONCE = 2500, 16
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Sensitivity:
    """An error e in row i of a matrix costs about ½ · weights[i] · e·metric·e nats a token."""

    weights: Doubles
    metric: Doubles


def sample_histories(model: Backend) -> list[Ngram]:
    histories: list[Ngram] = []
    streams = np.random.SeedSequence(0)
    while len(histories) < _HISTORIES:
        for tokens in draw_tokens(model, list(map(np.random.default_rng, streams.spawn(_SENTENCES_AT_ONCE)))):
            histories.extend(islice(histories_of([b" ".join(tokens)], model.order), 100))
    return histories


def sensitivities(stored: Stored, histories: list[Ngram]) -> tuple[dict[str, Sensitivity], Floats]:
    """Of the matrices, by section, and the mean of p. A word's bias is to take up its error along that mean."""
    model, tables, unigram = stored.backend, stored.tables, stored.unigram
    p, (positions, dim, span) = model.describe(histories)[:, :-1], tables.transforms.shape
    class_of = np.repeat(np.arange(len(tables.class_vectors)), np.diff(tables.class_starts))
    of_class = np.add.reduceat(unigram, tables.class_starts[:-1])

    # The loss's curvature in p: that of the softmax over classes, and of the one within them.
    chances = softmax(p @ tables.class_vectors.T + tables.class_biases, 1)
    in_p = _moment(tables.class_vectors, chances.mean(0)) - _moment(chances @ tables.class_vectors)
    class_sums = np.add.reduceat(tables.output_vectors * unigram[:, None].astype(np.float32), tables.class_starts[:-1])
    in_p += _moment(tables.output_vectors, unigram) - _moment(class_sums, 1 / of_class)

    # And in z, through the units that are active.
    numbers = {word: number for number, word in enumerate([*model.vocabulary, b"<s>"])}
    padded = [[*[b"<s>"] * positions, *history][-positions:] for history in histories]
    q = tables.context_vectors[[[numbers.get(word, numbers[b"<unk>"]) for word in words] for words in padded]]
    z = q.reshape(len(q), -1) @ tables.transforms.reshape(-1, span)
    units = np.maximum(z[:, dim:] + tables.network.get("hidden_biases", 0), 0)
    to_p: Doubles = np.vstack([np.identity(dim), tables.network.get("hidden_outputs", np.empty((0, dim)))])
    in_z = to_p @ in_p @ to_p.T * _moment(np.hstack([np.ones((len(z), dim)), units > 0]))

    as_context = np.append(unigram, positions / 2 * unigram[numbers[b"</s>"]])
    as_context[[numbers[b"</s>"], numbers[b"<unk>"]]] = 0, max(unigram[numbers[b"<unk>"]], 1e-3)
    by_column = np.insert(np.diag(in_z), [dim] * (int(model.shape["width"]) - dim), 0)
    return {
        "class_vectors": Sensitivity(of_class, _moment(p)),
        "output_vectors": Sensitivity(unigram * (1 - unigram / of_class[class_of]).clip(0), _moment(p - p.mean(0))),
        "context_vectors": Sensitivity(as_context, np.sum([w @ in_z @ w.T for w in tables.transforms], 0)),
        "transforms": Sensitivity(np.tile(by_column, positions), _moment(q.reshape(-1, dim))),
        "hidden_outputs": Sensitivity(
            (units**2).mean(0) + 1e-4 * (units**2).mean() if units.size else np.empty(0), in_p
        ),
        "pair_vectors": Sensitivity(_pair_shares(stored, as_context), in_p),
    }, p.mean(0)


def _moment(rows: NDArray[np.floating], weights: NDArray[np.floating] | None = None) -> Doubles:
    """Σ weight · row rowᵀ. Without weights, the mean."""
    weights = np.full(len(rows), 1 / len(rows)) if weights is None else weights
    parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows), _ROWS_AT_ONCE))
    return np.asarray(sum((rows[part].T * weights[part]) @ rows[part] for part in parts), np.float64)


def _pair_shares(stored: Stored, as_context: Doubles) -> Doubles:
    if (pairs := stored.tables.pairs) is None:
        return np.empty(0)
    words = np.array([*stored.backend.vocabulary, b"<s>"], object)
    follows = 10.0 ** stored.backend.score_ngrams(words[pairs].tolist()).log10
    return np.asarray(as_context[pairs[:, 0]] * np.where(pairs[:, 1] == len(words) - 1, 1, follows), np.float64)
