"""Perplexity."""

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakSet

import numpy as np

from morphlm.errors import MorphlmError
from morphlm.models.backend import Backend
from morphlm.models.mismatch import MismatchCheck
from morphlm.text.files import StrPath
from morphlm.text.sentences import batches

_warned = WeakSet[Backend]()


@dataclass(frozen=True)
class Evaluation:
    perplexity: float  # without the unknown words; comparable only between models of one vocabulary
    perplexity_with_oov: float
    tokens: int  # with one </s> a sentence, and with the unknown words
    oov: int
    sentences: int


def perplexity_of(log10: float, tokens: int) -> float:
    """Infinite if some token has no probability."""
    entropy = -log10 / tokens
    return math.inf if entropy > sys.float_info.max_10_exp else float(10.0**entropy)


def evaluate(
    backend: Backend, sentences: Iterable[str | bytes], name: str = "the model", source: StrPath = "the text"
) -> Evaluation:
    """A model warns of unsuitable text only once, however many texts it measures."""
    check = MismatchCheck.of(backend, name, source)
    known_log10 = unknown_log10 = 0.0
    tokens = oov = count = 0
    for raw in batches(sentences):
        if backend not in _warned:
            check.observe(raw)
        if not (batch := [prepared for prepared in backend.prepare_all(raw) if prepared.strip()]):
            continue
        scores = backend.score_sentences(batch)
        known_log10 += float(scores.log10[~scores.oov].sum(dtype=np.float64))
        unknown_log10 += float(scores.log10[scores.oov].sum(dtype=np.float64))
        tokens += len(scores.oov)
        oov += int(scores.oov.sum())
        count += len(batch)
    if check.warned:
        _warned.add(backend)
    if not count:
        raise MorphlmError("the text has no sentences")
    with_oov = perplexity_of(known_log10 + unknown_log10, tokens)
    return Evaluation(perplexity_of(known_log10, tokens - oov), with_oov, tokens, oov, count)
