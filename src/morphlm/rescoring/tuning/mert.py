"""Minimum error rate training (Och 2003), with random directions and restarts."""

import numpy as np

from morphlm.progress import Progress
from morphlm.rescoring.nbest.table import Vector
from morphlm.rescoring.tuning._envelope import envelopes
from morphlm.rescoring.tuning.annealing import anneal, unit_length
from morphlm.rescoring.tuning.mira import mira
from morphlm.rescoring.tuning.objective import Objective

_LEAST_GAIN = 1e-4
_MIRA_EPOCHS = 10
_RADIUS = 0.15


def mert(objective: Objective, start: Vector, restarts: int, rng: np.random.Generator, progress: Progress) -> Vector:
    """Exact searches along lines, from the best peak of the smoothed score. The features must be of like spread.

    The score itself has many narrow peaks, and the highest owes most to chance. So the restarts, which are at and
    around MIRA's answer, compete on the smoothed score: the winner does better on held-out sentences.
    """
    features = objective.table.features.toarray(order="F")
    centre = unit_length(mira(objective, start, rng, progress, _MIRA_EPOCHS))
    best, top = anneal(objective, features, centre)
    for restart in range(restarts):
        progress("MERT", (restart + 1) / (restarts + 1), f"{objective.metric.name} {abs(top):.2f}")
        weights, merit = anneal(objective, features, centre + _RADIUS * unit_length(rng.normal(size=len(start))))
        if merit > top:
            best, top = weights, merit
    best, top = _climb(objective, features, best, rng)
    return best if top >= objective.merit(centre) else _climb(objective, features, centre, rng)[0]


def _climb(objective: Objective, features: Vector, weights: Vector, rng: np.random.Generator) -> tuple[Vector, float]:
    """Search along each axis and as many random directions, until none helps."""
    size = len(weights)
    merit = objective.merit(weights)
    while True:
        before = merit
        weights = unit_length(weights)
        heights = features @ weights
        for direction in rng.permutation(np.vstack([np.eye(size), rng.normal(size=(size, size))])):
            slopes = features @ direction
            step, reached = line_search(objective, heights, slopes)
            if reached > merit:
                weights, heights, merit = weights + step * direction, heights + step * slopes, reached
        if merit < before + _LEAST_GAIN:
            return unit_length(weights), objective.merit(weights)


def line_search(objective: Objective, heights: Vector, slopes: Vector) -> tuple[float, float]:
    """The step at which the scores `heights + step * slopes` pick the best text, and that text's merit."""
    first, steps, losers, winners = envelopes(heights, slopes, objective.table.starts)
    order = np.argsort(steps, kind="stable")
    steps, counts = steps[order], objective.counts
    changes = np.vstack([counts[first].sum(axis=0), counts[winners[order]] - counts[losers[order]]])
    merits = objective.metric.merit(np.cumsum(changes, axis=0))
    edges = np.concatenate([steps[:1] - 0.2, steps, steps[-1:] + 0.2]) if len(steps) else np.array([-1.0, 1.0])
    middles = (edges[1:] + edges[:-1]) / 2
    # An interval that is only rounding error would not survive being written to a file.
    merits[np.diff(edges) < 1e-6 * (1 + np.abs(middles))] = -np.inf
    ties = np.flatnonzero(merits == merits.max())
    at = ties[np.abs(middles[ties]).argmin()]
    return float(middles[at]), float(merits[at])
