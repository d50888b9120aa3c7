"""Runs epochs until the validation text stops improving, and keeps the best model."""

import io
import logging
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from morphlm.errors import ModelError, MorphlmError
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import write_clbl
from morphlm.models.perplexity import perplexity_of
from morphlm.progress import Progress
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import END, encode, split_words
from morphlm.training.checkpoint import Run
from morphlm.training.network import Network
from morphlm.training.trainer import Trainer

log = logging.getLogger(__name__)


class Validation:
    """Held-out sentences. Only words seen in training count, as in the headline perplexity."""

    def __init__(self, sentences: Sequence[str], corpus: Corpus) -> None:
        seen = {word for word, count in zip(corpus.words, corpus.counts, strict=True) if count}
        self._sentences = [encode(sentence) for sentence in sentences]
        self._seen = np.array([word in seen for sentence in sentences for word in (*split_words(sentence), END)])

    def perplexity(self, model: Path) -> float:
        log10 = ClblBackend(model).score_sentences(self._sentences).log10[self._seen]
        return perplexity_of(float(log10.sum(dtype=np.float64)), len(log10))

    def log_z(self, model: Path) -> dict[str, float]:
        """How far a self-normalised model's scores are from probabilities when the normalisers are skipped."""
        exact, skipped = (
            ClblBackend(model, None, flag).score_sentences(self._sentences).log10 for flag in (True, False)
        )
        gaps = (skipped - exact)[self._seen]
        return {"mean": float(gaps.mean()), "deviation": float(gaps.std())}


def has_stopped(perplexities: Sequence[float], least_gain: float) -> bool:
    return len(perplexities) > 1 and perplexities[-1] > (1 - least_gain) * min(perplexities[:-1])


def fit(
    network: Network,
    trainer: Trainer,
    validation: Validation,
    run: Run,
    metadata: dict[str, Any],
    scratch: Path,
    after_epoch: Callable[[], None],
    progress: Progress,
) -> None:
    """Brings `run` to its end. Each epoch's model is measured as a file, exactly as users will score it."""
    recipe, tokens = network.recipe, len(network.tokens)

    def report(done: int) -> None:
        last = f", validation perplexity {run.perplexities[-1]:.1f}" if run.perplexities else ""
        progress(f"epoch {epoch}", done / tokens, f"{done / (time.monotonic() - start):,.0f} tokens/s{last}")

    while len(run.perplexities) < recipe.epochs and not has_stopped(run.perplexities, recipe.least_gain):
        epoch, start = len(run.perplexities) + 1, time.monotonic()
        weights = trainer.run_epoch(epoch, report)
        speed = tokens / (time.monotonic() - start)
        contents = io.BytesIO()
        write_clbl(contents, network.tables(weights, metadata | {"training": metadata["training"] | {"epochs": epoch}}))
        del weights
        scratch.write_bytes(contents.getbuffer())
        try:
            perplexity = validation.perplexity(scratch)
        except ModelError:
            raise MorphlmError(f"training diverged in epoch {epoch}") from None
        log.info(f"epoch {epoch}: {speed:,.0f} tokens/s, validation perplexity {perplexity:.1f}")
        if perplexity < min(run.perplexities, default=math.inf):
            run.best = contents.getvalue()
        run.perplexities.append(perplexity)
        after_epoch()
