"""What an error in each weight would cost, to second order, from text that the model writes itself."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from morphlm.models.backend import Backend, Ngram, histories_of
from morphlm.models.clbl_file import Floats
from morphlm.models.sampling import draw_tokens
from morphlm.shipping.trie import Doubles
from morphlm.training.network.row_statistics import second_moment
from morphlm.training.stored.tables import Stored

_HISTORIES, _SENTENCES_AT_ONCE = 2500, 16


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


def sensitivities(stored: Stored, histories: list[Ngram], novelty: float) -> tuple[dict[str, Sensitivity], Floats]:
    """Of the matrices, by section, and the mean of p. A word's bias is to take up its error along that mean.

    `novelty` is the share of tokens that are unseen words.
    """
    model, tables, unigram, layer = stored.backend, stored.tables, stored.unigram, stored.tables.output_layer
    positions, dim, span = tables.transforms.shape
    p = model.describe(histories)[:, :-1]

    # The loss's curvature in p, and in z through the units that are active.
    in_p = layer.curvature(p, tables.output_vectors, unigram)
    numbers = {word: number for number, word in enumerate([*model.vocabulary, b"<s>"])}
    padded = [[*[b"<s>"] * positions, *history][-positions:] for history in histories]
    q = tables.context_vectors[[[numbers.get(word, numbers[b"<unk>"]) for word in words] for words in padded]]
    z = q.reshape(len(q), -1) @ tables.transforms.reshape(-1, span)
    units = np.maximum(z[:, dim:] + tables.network.get("hidden_biases", 0), 0)
    to_p: Doubles = np.vstack([np.identity(dim), tables.network.get("hidden_outputs", np.empty((0, dim)))])
    in_z = to_p @ in_p @ to_p.T * second_moment(np.hstack([np.ones((len(z), dim)), units > 0]))

    as_target = unigram * (1 - unigram / layer.share_of_parent(unigram)).clip(0)
    as_context = np.append(unigram, positions / 2 * unigram[numbers[b"</s>"]])
    as_context[[numbers[b"</s>"], numbers[b"<unk>"]]] = 0, max(unigram[numbers[b"<unk>"]], 1e-3)
    by_column = np.insert(np.diag(in_z), [dim] * (int(model.shape["width"]) - dim), 0)
    found = {name: Sensitivity(shares, second_moment(p)) for name, shares in layer.shares(unigram).items()}
    found["output_vectors"] = Sensitivity(as_target, second_moment(p - p.mean(0)))
    found["context_vectors"] = Sensitivity(as_context, np.sum([w @ in_z @ w.T for w in tables.transforms], 0))
    found["transforms"] = Sensitivity(np.tile(by_column, positions), second_moment(q.reshape(-1, dim)))
    if tables.pairs is not None:
        found["hidden_outputs"] = Sensitivity((units**2).mean(0) + 1e-4 * (units**2).mean(), in_p)
        found["pair_vectors"] = Sensitivity(_pair_shares(model, tables.pairs, as_context), in_p)
    if model.is_open:
        endings = np.exp(np.frombuffer(model.core.section("ending_shares"), np.float32), dtype=float)
        found["ending_vectors"] = Sensitivity(max(novelty, 1e-4) * endings, second_moment(p))
    return found, p.mean(0)


def _pair_shares(model: Backend, pairs: NDArray[np.int64], as_context: Doubles) -> Doubles:
    words = np.array([*model.vocabulary, b"<s>"], object)
    follows = 10.0 ** model.score_ngrams(words[pairs].tolist()).log10
    return np.asarray(as_context[pairs[:, 0]] * np.where(pairs[:, 1] == len(words) - 1, 1, follows), np.float64)
