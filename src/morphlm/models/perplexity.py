"""Perplexity."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from morphlm.errors import MorphlmError
from morphlm.models.backend import Backend
from morphlm.text.sentences import batches


@dataclass(frozen=True)
class Evaluation:
    perplexity: float  # without the unknown words; comparable only between models of one vocabulary
    perplexity_with_oov: float
    tokens: int  # with one </s> a sentence, and with the unknown words
    oov: int
    sentences: int


def perplexity_of(log10: float, tokens: int) -> float:
    return float(10.0 ** min(-log10 / tokens, 300))


def evaluate(backend: Backend, sentences: Iterable[str | bytes]) -> Evaluation:
    known_log10 = unknown_log10 = 0.0
    tokens = oov = count = 0
    for batch in batches(prepared for sentence in sentences if (prepared := backend.prepare(sentence)).strip()):
        scores = backend.score_sentences(batch)
        known_log10 += float(scores.log10[~scores.oov].sum(dtype=np.float64))
        unknown_log10 += float(scores.log10[scores.oov].sum(dtype=np.float64))
        tokens += len(scores.oov)
        oov += int(scores.oov.sum())
        count += len(batch)
    if not count:
        raise MorphlmError("the text has no sentences")
    with_oov = perplexity_of(known_log10 + unknown_log10, tokens)
    return Evaluation(perplexity_of(known_log10, tokens - oov), with_oov, tokens, oov, count)
