"""Minimum risk annealing (Smith & Eisner 2006): climbs a smoothed score, which has few peaks and a gradient."""

from functools import partial

import numpy as np

from morphlm.rescoring.nbest.table import Vector
from morphlm.rescoring.tuning.objective import Objective

_SHARPNESSES = (10, 20, 40)  # for weights of length 1 and features of spread 1; sharper ones gained nothing
_STEPS = 40
_NUDGE = 1e-3  # of a count


def unit_length(vector: Vector) -> Vector:
    return vector / (np.linalg.norm(vector) or 1.0)


def anneal(objective: Objective, features: Vector, weights: Vector) -> tuple[Vector, float]:
    """The weights at the end, and their smoothed merit."""
    from scipy.optimize import minimize  # slow to import, and needed by MERT alone

    for sharpness in _SHARPNESSES:
        risk = partial(smoothed_risk, objective, features, sharpness)
        found = minimize(risk, weights, jac=True, method="L-BFGS-B", options={"maxfun": _STEPS})
        weights = unit_length(found.x)
    return weights, -float(found.fun)


def smoothed_risk(objective: Objective, features: Vector, sharpness: float, weights: Vector) -> tuple[float, Vector]:
    """Minus the merit of the expected counts, if each sentence draws its hypothesis by a softmax; and its gradient."""
    starts, spread = objective.table.starts[:-1], objective.table.spread
    length = np.linalg.norm(weights) or 1.0
    direction = weights / length
    scores = features @ (sharpness * direction)
    chances = np.exp(scores - spread(np.maximum.reduceat(scores, starts)))
    chances /= spread(np.add.reduceat(chances, starts))

    expected = chances @ objective.counts
    merit = float(objective.metric.merit(expected))
    by_count = (objective.metric.merit(expected + _NUDGE * np.eye(len(expected))) - merit) / _NUDGE
    gains = objective.counts @ by_count
    by_direction = sharpness * (chances * (gains - spread(np.add.reduceat(chances * gains, starts)))) @ features
    return -merit, (direction * (direction @ by_direction) - by_direction) / length
