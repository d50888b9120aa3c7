"""The paired bootstrap."""

import numpy as np

from morphlm.evaluation.metrics import Counts, Metric

_RESAMPLES = 1000
_SEED = 12345  # sacrebleu's, so that the two draw the same samples


def paired_bootstrap(metric: Metric, system: Counts, baseline: Counts) -> float:
    """How often resampling the sentences moves the difference between two systems by as much as it is.

    This is sacrebleu's p-value, except that ties count, so that equal systems get 1 and not the least possible.
    """
    rng = np.random.default_rng(_SEED)
    size = len(system)
    pair = np.stack([system, baseline])
    sums = np.array([np.bincount(rng.choice(size, size), minlength=size) @ pair for _ in range(_RESAMPLES)])
    differences = np.abs(np.diff(metric.score(sums)))
    observed = np.abs(np.diff(metric.score(pair.sum(axis=1))))
    return float((np.sum(differences - differences.mean() >= observed) + 1) / (_RESAMPLES + 1)) if observed else 1.0
