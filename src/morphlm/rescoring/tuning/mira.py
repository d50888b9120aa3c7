"""Batch MIRA over n-best lists (Cherry & Foster 2012), for many features."""

from itertools import pairwise
from typing import Any

import numpy as np

from morphlm.progress import Progress
from morphlm.rescoring.nbest.table import Rows, Vector
from morphlm.rescoring.tuning.objective import Objective

_MARGIN = 0.1  # by how much a hypothesis should win, for each point that it gains on its sentence
_LONGEST_STEP = 0.01


def mira(objective: Objective, start: Vector, rng: np.random.Generator, progress: Progress, epochs: int = 30) -> Vector:
    """The averaged weights of the best epoch.

    A hypothesis is judged by the score of the whole text, in which each other sentence has its latest winner. That
    serves for any metric.
    """
    table, metric = objective.table, objective.metric
    lists = [(table.features[first:end], objective.counts[first:end]) for first, end in pairwise(table.starts)]
    best, top = start, objective.merit(start)
    weights, lag, updates = start.copy(), np.zeros_like(start), 0  # the average is weights - lag / updates
    chosen = objective.counts[table.winners(table.features @ start)]
    total = chosen.sum(axis=0)
    for epoch in range(epochs):
        for sentence in rng.permutation(len(lists)):
            features, counts = lists[sentence]
            scores = features @ weights
            total -= chosen[sentence]
            gain = metric.merit(total + counts) * (len(lists) * _MARGIN)
            chosen[sentence] = counts[scores.argmax()]
            total += chosen[sentence]
            hope, fear = (scores + gain).argmax(), (scores - gain).argmax()
            loss = (gain[hope] - gain[fear]) - (scores[hope] - scores[fear])
            if loss > 0:
                columns, change = _difference(features, hope, fear)
                change *= min(_LONGEST_STEP, loss / (change @ change or 1.0))
                weights[columns] += change
                lag[columns] += updates * change
            updates += 1
        average = weights - lag / updates
        if (merit := objective.merit(average)) > top:
            best, top = average, merit
        progress("MIRA", (epoch + 1) / epochs, f"{metric.name} {abs(top):.2f}")
    return best


def _difference(features: Any, plus: int, minus: int) -> tuple[Rows, Vector]:
    """One row of a CSR matrix less another, without the cost of making matrices of them."""
    a, b = (slice(*features.indptr[row : row + 2]) for row in (plus, minus))
    columns, places = np.unique(np.concatenate([features.indices[a], features.indices[b]]), return_inverse=True)
    return columns, np.bincount(places, np.concatenate([features.data[a], -features.data[b]])).astype(np.float64)
