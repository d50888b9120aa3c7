"""Batch MIRA over n-best lists (Cherry & Foster 2012), for many features."""

from itertools import pairwise
from typing import Any

import numpy as np

from morphlm.progress import Progress
from morphlm.rescoring.objective import Objective
from morphlm.rescoring.table import Rows, Vector

_EPOCHS = 40
_LONGEST_STEP = 0.01


def mira(objective: Objective, start: Vector, rng: np.random.Generator, progress: Progress) -> Vector:
    """The averaged weights of the best epoch.

    A hypothesis is judged by what it does to the score of the whole text, in which each other sentence has the mean
    counts of its winners so far. That serves for any metric.
    """
    table = objective.table
    lists = [(first, end, table.features[first:end]) for first, end in pairwise(table.starts) if end - first > 1]
    best, top = start, objective.merit(start)
    weights, lag, updates = start.copy(), np.zeros_like(start), 0  # the average is weights - lag / updates
    chosen = objective.counts[table.winners(table.features @ start)]
    for epoch in range(_EPOCHS):
        gains = objective.gains(chosen) * len(chosen) / 10
        for i in rng.permutation(len(lists)):
            first, end, features = lists[i]
            scores, gain = features @ weights, gains[first:end]
            hope, fear = (scores + gain).argmax(), (scores - gain).argmax()
            loss = (gain[hope] - gain[fear]) - (scores[hope] - scores[fear])
            if loss > 0:
                columns, change = _difference(features, hope, fear)
                change *= min(_LONGEST_STEP, loss / (change @ change or 1.0))
                weights[columns] += change
                lag[columns] += updates * change
            updates += 1
        average = weights - lag / updates
        winners = table.winners(table.features @ average)
        chosen += (objective.counts[winners] - chosen) / (epoch + 2)
        if (merit := objective.metric.sign * objective.score(winners)) > top:
            best, top = average, merit
        progress("MIRA", (epoch + 1) / _EPOCHS, f"{objective.metric.name} {abs(top):.2f}")
    return best


def _difference(features: Any, plus: int, minus: int) -> tuple[Rows, Vector]:
    """One row of a CSR matrix less another, without the cost of making matrices of them."""
    a, b = (slice(*features.indptr[row : row + 2]) for row in (plus, minus))
    columns, places = np.unique(np.concatenate([features.indices[a], features.indices[b]]), return_inverse=True)
    return columns, np.bincount(places, np.concatenate([features.data[a], -features.data[b]])).astype(np.float64)
