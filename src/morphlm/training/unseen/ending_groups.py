"""Endings that suit the same histories share a row of the softmax, which makes an unseen word cheaper to score."""

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl import ClblBackend
from morphlm.training.unseen.endings import ending_weights, typical_p

Doubles = NDArray[np.float64]

_MOST_GROUPS = 128


def ending_groups(model: ClblBackend, ending_of: NDArray[np.int64], totals: Doubles) -> NDArray[np.uint8]:
    """The group of each ending. The arguments are those of `ending_weights`."""
    weights = ending_weights(model, ending_of, totals)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(typical_p(model).T)))
    points = weights["ending_vectors"] @ (axes * np.sqrt(np.abs(variances)))  # as far apart as their logits are
    return merged(points, np.exp(weights["ending_shares"], dtype=np.float64), _MOST_GROUPS).astype(np.uint8)


def merged(points: Doubles, weights: Doubles, groups: int) -> NDArray[np.intp]:
    """Ward's method: joins the two groups that add least to the weighted variance, until so many are left."""
    points, weights, squares = points.copy(), weights.copy(), (points**2).sum(1)
    group_of, is_gone = np.arange(len(points)), np.zeros(len(points), np.bool_)
    nearest, least = np.zeros(len(points), np.intp), np.zeros(len(points))

    def find_nearest(group: int) -> None:
        distances = squares + squares[group] - 2 * (points @ points[group])
        costs = distances * weights * weights[group] / (weights + weights[group])
        costs[is_gone] = costs[group] = np.inf
        nearest[group], least[group] = costs.argmin(), costs.min()

    stale = np.arange(len(points))
    for _ in range(len(points) - groups):
        for group in stale.tolist():
            find_nearest(group)
        kept = least.argmin()
        gone = nearest[kept]
        points[kept] = np.average(points[[kept, gone]], 0, weights[[kept, gone]])
        weights[kept] += weights[gone]
        squares[kept] = points[kept] @ points[kept]
        group_of[group_of == gone], is_gone[gone], least[gone] = kept, True, np.inf
        stale = np.flatnonzero(((nearest == kept) | (nearest == gone)) & ~is_gone)
    return np.unique(group_of, return_inverse=True)[1]
