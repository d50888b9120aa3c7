"""The odds of an unseen word after a history: a logistic regression on p, and on what the counts leave over."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from morphlm.models.backend import Ngram, histories_of
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import BEGIN, END, UNKNOWN, encode
from morphlm.training.counts.phrase_list import PhraseList

Doubles = NDArray[np.float64]
Observed = tuple[Floats, NDArray[np.bool_], NDArray[np.floating]]  # the arguments of `_refitted`, a row for each token

_MOST_TOKENS = 60_000  # of each text
_PRIOR = 100.0  # how firmly the weights of p keep to where they were, for features of variance 1
_LOOSE = 2.0  # the same for the other two
_STEPS = 8
_SPARE = 0.9  # of what a list's own lines have to spare. The rest covers the rounding of the weights.
_MOST_FALL = 15


def odds_weights(
    model: ClblBackend, corpus: Corpus | None, held: Sequence[str], earlier: ClblBackend | None
) -> dict[str, Floats]:
    """The words that occur once in `corpus` stand in for unseen ones. Those of `held` then correct that."""
    weights, alone = _from_training(model, corpus, earlier)
    if held:
        weights = _refitted(weights, *_observed(model, held))
    return _named(weights, alone)


def odds_from_trials(
    model: ClblBackend,
    corpus: Corpus,
    trials: Iterable[tuple[ClblBackend, Corpus, Sequence[str]]],
    phrases: PhraseList | None,
) -> dict[str, Floats]:
    """For a model that has learnt all of its text. Each trial is a model, its text, and the sentences it held out.

    Their p is not this model's, so they correct only the scale of the odds, the weight of the counts and the bias.
    """
    weights, alone = _from_training(model, corpus, None)
    seen = [_reduced(_from_training(trial, text, None)[0], *_observed(trial, held)) for trial, text, held in trials]
    if phrases:
        features, is_new, unknown = _observed(model, phrases.sentences)
        seen.append(_reduced(weights, features, np.zeros_like(is_new), unknown))
    if seen:
        scale, of_rest, bias = _refitted(np.array([1.0, 0, 0]), *map(np.concatenate, zip(*seen, strict=True)))
        weights *= scale
        weights[-2:] += of_rest, bias
    if phrases:
        weights[-1] -= _excess(model, phrases, features @ weights[:-1] + weights[-1])
    return _named(weights, alone)


def _named(weights: Doubles, alone: float) -> dict[str, Floats]:
    terms = np.array([weights[-1], weights[-2], alone], np.float32)
    return {"odds_vector": cast(Floats, weights[None, :-2]), "odds_terms": terms}


def _from_training(model: ClblBackend, corpus: Corpus | None, earlier: ClblBackend | None) -> tuple[Doubles, float]:
    """The weights of p, of ln rest and of 1; and ln of the odds where there is no history."""
    once = (np.count_nonzero(model.counts == 1) + 0.5) / (model.counts.sum(dtype=np.float64) + 1)
    weights, alone = np.append(np.zeros(model.dim + 1), np.log(once / (1 - once))), np.log(once / (1 - once))
    if earlier is not None and earlier.is_open:
        bias, of_rest, alone = np.frombuffer(earlier.core.section("odds_terms"), np.float32)
        weights = np.append(earlier.rows("odds_vector")[0], (of_rest, bias)).astype(np.float64)
    if corpus is not None and len(corpus.tokens):
        histories, is_new = _sample(corpus, model.order, earlier)
        features = model.describe(histories)
        features[:, -1] = 0  # the counts know this text by heart
        weights = _refitted(weights, features, is_new, np.zeros(len(histories)))
    return weights, alone


def _observed(model: ClblBackend, held: Sequence[str]) -> Observed:
    sentences = [encode(sentence) for sentence in held]
    histories = list(islice(histories_of(sentences, model.order), _MOST_TOKENS))
    trained = {word for word, count in zip(model.vocabulary, model.counts.tolist(), strict=True) if count}
    trained.discard(UNKNOWN.encode())
    words = [word for sentence in sentences for word in (*sentence.split(), END.encode())][:_MOST_TOKENS]
    unknown = 10.0 ** model.score_ngrams([(*history, UNKNOWN.encode()) for history in histories]).log10
    return model.describe(histories), np.array([word not in trained for word in words]), unknown


def _reduced(weights: Doubles, features: Floats, is_new: NDArray[np.bool_], unknown: NDArray[np.floating]) -> Observed:
    """With ln of the odds that `weights` give in place of p."""
    return np.column_stack([features @ weights[:-1] + weights[-1], features[:, -1]]), is_new, unknown


def _excess(model: ClblBackend, phrases: PhraseList, ln_odds: Doubles) -> float:
    """How far the odds must fall, in nats, for a list's own lines to stay as likely as they should."""
    log10 = model.score_sentences([encode(sentence) for sentence in phrases.sentences]).log10
    allowed = _SPARE * max(phrases.most_loss + np.log(10) * float(phrases.times @ log10), 0)
    falls = np.arange(0, _MOST_FALL, 0.1)
    enough = (fall for fall in falls if phrases.times @ np.logaddexp(0, ln_odds - fall) <= allowed)
    return float(next(enough, _MOST_FALL))


def _sample(corpus: Corpus, order: int, earlier: ClblBackend | None) -> tuple[list[Ngram], NDArray[np.bool_]]:
    """Histories from all over the text, and whether the word after each is known from that place alone."""
    places = np.linspace(0, len(corpus.tokens) - 1, min(len(corpus.tokens), _MOST_TOKENS)).astype(np.int64)
    spellings = np.array([encode(BEGIN if word == END else word) for word in corpus.words], object)
    before = corpus.tokens.take(places[:, None] - np.arange(order - 1, 0, -1), mode="wrap")
    words = corpus.tokens[places]
    is_new = (corpus.counts[words] == 1) & (words != corpus.end)
    if earlier is not None:
        is_new[is_new] = [not earlier.knows(word) for word in spellings[words[is_new]]]
    return spellings[before].tolist(), is_new


def _refitted(start: Doubles, features: Floats, is_new: NDArray[np.bool_], unknown: NDArray[np.floating]) -> Doubles:
    """By Newton's method. `unknown` is what the closed model already gives to unseen words, through `<unk>`."""
    mean = features.mean(0, dtype=np.float64)
    x = np.column_stack([features - mean, np.ones(len(features))])
    prior = np.append(np.full(len(mean) - 1, _PRIOR * max(float(x[:, :-2].var()), 0.01)), (_LOOSE, _LOOSE))
    before, change = features @ start[:-1] + start[-1], np.zeros(len(start))
    for _ in range(_STEPS):
        share = expit(before + x @ change)
        wanted = is_new * share / (share + (1 - share) * unknown + 1e-30)
        curvature = (x.T * (share * (1 - share))) @ x + np.diag(prior)
        step = np.linalg.solve(curvature, x.T @ (wanted - share) - prior * change)
        change += step / max(1, np.abs(x @ step).max() / 3)
    change[-1] -= mean @ change[:-1]
    return start + change
