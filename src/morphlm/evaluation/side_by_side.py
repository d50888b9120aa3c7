"""Several models on the same tokens."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl import ClblBackend
from morphlm.models.loading import open_backend
from morphlm.models.mismatch import MismatchCheck, unknown_to
from morphlm.models.mixture import shared_settings
from morphlm.models.perplexity import among_known, perplexity_of
from morphlm.text.files import StrPath
from morphlm.text.sentences import encode, read_corpus


@dataclass(frozen=True)
class SideBySide:
    """`log10` and `oov` have a row per model and a column per token."""

    names: Sequence[str]
    sentences: Sequence[bytes]
    log10: NDArray[np.float32]
    oov: NDArray[np.bool_]
    ends: NDArray[np.int64]
    training_counts: dict[bytes, int] | None  # from the first neural model, as only those record them

    @property
    def known_to_all(self) -> NDArray[np.bool_]:
        return np.asarray(~self.oov.any(0))

    def perplexities(self, tokens: NDArray[np.bool_]) -> list[float]:
        return [perplexity_of(float(row[tokens].sum(dtype=np.float64)), int(tokens.sum())) for row in self.log10]

    def summary(self) -> dict[str, Any]:
        perplexities = self.perplexities(self.known_to_all)
        models = [
            {"model": name, "perplexity": perplexity, "ratio": perplexity / perplexities[0], "oov": int(oov.sum())}
            for name, perplexity, oov in zip(self.names, perplexities, self.oov, strict=True)
        ]
        return {"tokens": self.oov.shape[1], "known_to_all": int(self.known_to_all.sum()), "models": models}


def figure(value: float, decimals: int) -> str:
    """A perplexity or a ratio, short however large it is."""
    return f"{value:.{decimals}f}" if value < 1e9 else f"{value:.3g}"


def score_side_by_side(models: Sequence[StrPath], text: StrPath) -> SideBySide:
    names = [os.fspath(model) for model in models]
    backends = [open_backend(name) for name in names]
    settings = shared_settings(names, backends)
    raw = list(read_corpus(text))
    MismatchCheck(dict(zip(names, map(unknown_to, backends), strict=True)), settings, text).observe(raw)
    sentences = [encode(settings.apply(sentence)) for sentence in raw]
    scores = [backend.score_sentences(sentences) for backend in backends]
    neural = next((backend for backend in backends if isinstance(backend, ClblBackend)), None)
    counts = dict(zip(neural.vocabulary, neural.counts.tolist(), strict=True)) if neural else None
    log10 = np.array([among_known(backend, sentences, s) for backend, s in zip(backends, scores, strict=True)])
    oov = np.array([s.oov for s in scores])
    return SideBySide(names, sentences, log10, oov, scores[0].ends, counts)
