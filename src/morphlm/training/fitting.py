"""The main loop: runs epochs until the validation text stops improving, and keeps the best model."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from morphlm.errors import ModelError, MorphlmError
from morphlm.models.clbl_file import sections_of
from morphlm.progress import Progress
from morphlm.training.checkpoint import Run
from morphlm.training.network import Network
from morphlm.training.trainer import Trainer
from morphlm.training.validation import Validation

log = logging.getLogger(__name__)


def has_stopped(perplexities: Sequence[float], least_gain: float) -> bool:
    return len(perplexities) > 1 and perplexities[-1] > (1 - least_gain) * min(perplexities[:-1])


def fit(
    network: Network,
    trainer: Trainer,
    validation: Validation,
    run: Run,
    metadata: dict[str, Any],
    after_epoch: Callable[[], None],
    progress: Progress,
) -> None:
    """Brings `run` to its end."""
    recipe, tokens = network.recipe, len(network.tokens)

    def report(done: int) -> None:
        last = f", validation perplexity {run.perplexities[-1]:.1f}" if run.perplexities else ""
        progress(f"epoch {epoch}", done / tokens, f"{done / (time.monotonic() - start):,.0f} tokens/s{last}")

    while len(run.perplexities) < recipe.epochs and not has_stopped(run.perplexities, recipe.least_gain):
        epoch, start = len(run.perplexities) + 1, time.monotonic()
        weights = trainer.run_epoch(epoch, report)
        speed = tokens / (time.monotonic() - start)
        facts = metadata | {"training": metadata["training"] | {"epochs": epoch}, "recipe": asdict(recipe)}
        sections = sections_of(network.tables(weights, facts))
        del weights
        try:
            perplexity = validation.perplexity(sections)
        except ModelError:
            raise MorphlmError(f"training diverged in epoch {epoch}") from None
        log.info(f"epoch {epoch}: {speed:,.0f} tokens/s, validation perplexity {perplexity:.1f}")
        if perplexity < min(run.perplexities, default=math.inf):
            run.best = sections
        del sections
        run.perplexities.append(perplexity)
        after_epoch()
