"""Fits the weights of a mixture."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError
from morphlm.evaluation.side_by_side import score_side_by_side
from morphlm.models.mixture import MAX_COMPONENTS, interpolate, without_guesses, write_mixture
from morphlm.models.perplexity import perplexity_of
from morphlm.text.files import StrPath, refuse_overwrite, write_text

_MOST_STEPS = 500
_LEAST_WEIGHT = 1e-6


def mix(models: Sequence[StrPath], output: StrPath, *, valid: StrPath) -> dict[str, Any]:
    """Write the interpolation of `models` that best predicts the words of `valid` that any of them knows.

    Returns its weights and its perplexity there.
    """
    if isinstance(models, str) or not 2 <= len(models) <= MAX_COMPONENTS:
        raise MorphlmError(f"a mixture needs from 2 to {MAX_COMPONENTS} models")
    names = [os.fspath(model) for model in models]
    refuse_overwrite(output, *names, valid)
    with write_text(output) as stream:
        scored = score_side_by_side(names, valid)
        log10 = without_guesses(scored.log10, scored.oov)[:, ~scored.oov.all(0)]
        weights = _expectation_maximisation(log10[:, log10.max(0) > -np.inf])
        write_mixture(stream, output, names, weights.tolist())
    perplexity = perplexity_of(float(interpolate(log10, weights).sum(dtype=np.float64)), log10.shape[1])
    return {"weights": dict(zip(names, weights.tolist(), strict=True)), "validation_perplexity": perplexity}


def _expectation_maximisation(log10: NDArray[np.float32]) -> NDArray[np.float64]:
    likelihoods = 10.0 ** (log10 - log10.max(0)).astype(np.float64)
    weights = np.full(len(log10), 1 / len(log10))
    for _ in range(_MOST_STEPS if log10.size else 0):
        before, weights = weights, weights * (likelihoods / (weights @ likelihoods)).mean(1)
        if np.abs(weights - before).max() < _LEAST_WEIGHT:
            break
    return weights.clip(_LEAST_WEIGHT)
