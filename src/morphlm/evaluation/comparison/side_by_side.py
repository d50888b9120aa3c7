"""Several models on the same text: token by token, or sentence by sentence if their units differ."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError
from morphlm.evaluation.comparison.prepared_texts import prepare_for
from morphlm.evaluation.costs import bytes_of, seconds_to_score
from morphlm.models.backend import Backend, TokenScores
from morphlm.models.clbl import ClblBackend
from morphlm.models.loading import open_backend
from morphlm.models.perplexity import among_known, perplexity_of
from morphlm.text.files import StrPath
from morphlm.text.options import TextOptions


@dataclass(frozen=True)
class ByToken:
    """Of models that share their units."""

    log10: NDArray[np.float32]  # a row per model and a column per token
    known_to_all: NDArray[np.bool_]
    ends: NDArray[np.int64]
    training_counts: dict[bytes, int] | None  # from the first neural model, as only those record them

    def perplexities(self, tokens: NDArray[np.bool_]) -> list[float]:
        return [perplexity_of(float(row[tokens].sum(dtype=np.float64)), int(tokens.sum())) for row in self.log10]


@dataclass(frozen=True)
class SideBySide:
    """If the models' units differ, `by_token` is None, and the tokens here are words."""

    names: Sequence[str]
    sentences: Sequence[bytes]
    tokens: int  # with one </s> a sentence
    compared: NDArray[np.int64]  # how many tokens of each sentence are compared
    log10: NDArray[np.float64]  # of those tokens: a row per model and a column per sentence
    by_token: ByToken | None
    own_figures: Sequence[dict[str, Any]]  # each model's figures that do not depend on the others

    @property
    def per(self) -> str:
        return "token" if self.by_token else "word"

    @property
    def perplexities(self) -> list[float]:
        return [perplexity_of(float(row.sum()), int(self.compared.sum())) for row in self.log10]

    def summary(self) -> dict[str, Any]:
        perplexities = self.perplexities
        models = [
            {"model": name, "perplexity": perplexity, "ratio": perplexity / perplexities[0], **own_figures}
            for name, perplexity, own_figures in zip(self.names, perplexities, self.own_figures, strict=True)
        ]
        return {
            "tokens": self.tokens,
            "known_to_all": int(self.compared.sum()),
            "per": self.per,
            "sentences": len(self.sentences),
            "sentences_compared": int(np.count_nonzero(self.compared)),
            "models": models,
        }


def score_side_by_side(models: Sequence[StrPath], text: StrPath, options: TextOptions) -> SideBySide:
    names = [os.fspath(model) for model in models]
    backends = [open_backend(name) for name in names]  # each with a cache of its own
    texts = prepare_for(names, backends, text, options)
    seconds = list(map(seconds_to_score, backends, texts.prepared))
    texts.check_mismatch(names, backends, text, refuses=not options.as_is)
    scores = [backend.score_sentences(sentences) for backend, sentences in zip(backends, texts.prepared, strict=True)]
    lengths = np.array([len(sentence.split()) + 1 for sentence in texts.common])
    tokens = int(lengths.sum())
    own_figures = [_own_figures(*model, tokens) for model in zip(names, backends, scores, seconds, strict=True)]
    if texts.per_word:
        whole = _scored_by_all(names, backends, scores)
        log10 = np.array([np.where(whole, own.sum_by_item(own.log10), 0) for own in scores])
        return SideBySide(names, texts.common, tokens, lengths * whole, log10, None, own_figures)
    by_token = _by_token(backends, texts.prepared, scores)
    by_sentence = scores[0].sum_by_item
    log10 = np.array([by_sentence(np.where(by_token.known_to_all, row, 0)) for row in by_token.log10])
    compared = by_sentence(by_token.known_to_all).astype(np.int64)
    return SideBySide(names, texts.common, tokens, compared, log10, by_token, own_figures)


def _unspelt(backend: Backend, scores: TokenScores) -> NDArray[np.bool_]:
    """The tokens whose score is no probability of theirs, as a closed model does not pay for spelling them."""
    return scores.oov & (not backend.is_open)


def _own_figures(name: str, backend: Backend, scores: TokenScores, seconds: float, tokens: int) -> dict[str, Any]:
    total = float(scores.log10.sum(dtype=np.float64))
    return {
        "oov": int(scores.oov.sum()),
        "perplexity_with_oov": None if _unspelt(backend, scores).any() else perplexity_of(total, tokens),
        "open_vocabulary": backend.is_open,
        "units": backend.units,
        "bytes": bytes_of(name, backend),
        "tokens_per_second": tokens / seconds,
    }


def _scored_by_all(
    names: Sequence[str], backends: Sequence[Backend], scores: Sequence[TokenScores]
) -> NDArray[np.bool_]:
    """The sentences to which every model gives a true probability."""
    failed = np.array([own.sum_by_item(_unspelt(each, own)) > 0 for each, own in zip(backends, scores, strict=True)])
    if failed.any(0).all():
        raise MorphlmError(
            "models of different units are compared on whole sentences, and each sentence has a token that some "
            f"closed model does not know. Give more text, or leave out {names[failed.sum(1).argmax()]}."
        )
    return np.asarray(~failed.any(0))


def _by_token(
    backends: Sequence[Backend], prepared: Sequence[Sequence[bytes]], scores: Sequence[TokenScores]
) -> ByToken:
    neural = next((backend for backend in backends if isinstance(backend, ClblBackend)), None)
    counts = dict(zip(neural.vocabulary, neural.counts.tolist(), strict=True)) if neural else None
    log10 = np.array([among_known(*model) for model in zip(backends, prepared, scores, strict=True)])
    return ByToken(log10, np.asarray(~np.any([own.oov for own in scores], 0)), scores[0].ends, counts)
