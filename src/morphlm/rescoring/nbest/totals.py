"""What a list's totals reveal: the decoder's weights, and the penalty that Moses hides for each unknown word."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse.linalg import lsqr

from morphlm.rescoring.nbest.table import Rows, Table, Vector

TOTAL = "DecoderTotal"
"""Under this name, weights may use the total, less its hidden penalty, as one more feature."""

_PENALTY = 100.0


def weighted_scores(table: Table, weights: Mapping[str, float]) -> Vector:
    """weights · features, plus the hidden penalty. A feature without a weight counts for nothing."""
    vector = np.array([weights.get(name, 0.0) for name in table.names], np.float64)
    penalties = hidden_penalties(table, vector)
    return np.asarray(table.features @ vector + weights.get(TOTAL, 0.0) * (table.totals - penalties) + penalties)


def hidden_penalties(table: Table, guess: Vector) -> Vector:
    """Each row's hidden penalty, beyond that of its sentence's best row: 0, -100, -200, ...

    Penalties part a sentence's totals into bands. Within a band the features explain the totals, which gives the
    decoder's weights, or leaves them near `guess` if the rows are too few. Between bands, what is left is the penalty.
    """
    none = np.zeros(len(table.totals))
    ranked = np.lexsort((-table.totals, table.sentences))
    drops = np.diff(table.totals[ranked], prepend=0) < -_PENALTY / 2
    drops[table.starts[:-1]] = False
    if not (table.may_hide_penalty and drops.any()):
        return none
    weights, exact = _fit(table.features, table.totals, np.zeros_like(guess), table.totals)
    if exact and len(none) > len(weights) and np.abs(weights).max(initial=0) < _PENALTY / 2:
        return none  # large features explain the drops, as acoustic scores do
    drops[table.starts[:-1]] = True
    leaders = np.empty_like(ranked)
    leaders[ranked] = ranked[drops][np.cumsum(drops) - 1]
    rest = table.totals - table.features @ _fit_differences(table, table.totals, leaders, guess)[0]
    counts = (rest - table.spread(rest[table.winners(table.totals)])) / _PENALTY
    whole = np.round(counts)
    return np.where((whole < 0) & (np.abs(counts - whole) < 0.25), whole * _PENALTY, 0.0)


def decoder_weights(table: Table, penalties: Vector) -> Vector | None:
    """Weights that rank each sentence's rows as their totals do, or None if the features cannot."""
    leaders = table.spread(table.starts[:-1])
    weights, exact = _fit_differences(table, table.totals - penalties, leaders, np.zeros(len(table.names)))
    return weights if exact else None


def _fit_differences(table: Table, totals: Vector, leaders: Rows, guess: Vector) -> tuple[Vector, bool]:
    return _fit(table.features - table.features[leaders], totals - totals[leaders], guess, table.totals)


def _fit(features: Any, targets: Vector, guess: Vector, printed: Vector) -> tuple[Vector, bool]:
    """Least squares, and whether it is exact but for the rounding of the `printed` totals and of the features."""
    weights = guess + lsqr(features, targets - features @ guess, damp=1e-3, atol=1e-10, btol=1e-10, iter_lim=300)[0]
    error = np.linalg.norm(features @ weights - targets)
    return weights, bool(error <= 2e-3 * np.linalg.norm(targets) + 1e-5 * np.linalg.norm(printed))
