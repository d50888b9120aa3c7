"""Passes over the text, on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, repeat

import numpy as np
from scipy.linalg.blas import saxpy
from threadpoolctl import threadpool_limits

from morphlm.memory_limit import reserve_blas_buffers
from morphlm.models.clbl_file import Floats
from morphlm.training._trainer import Worker
from morphlm.training.network import Network, Weights

_BATCHES_A_CALL = 8  # few enough that Ctrl-C and the progress bar answer at once
_BATCHES_IN_FLIGHT = 2
_FEWEST_SNAPSHOTS = 6  # an epoch is cut into stretches; after each, L2 is applied and the weights go into the average
_TOKENS_A_SNAPSHOT = 400_000
_MOST_FOR_BLAS = 1 << 28  # numbers in a call, as its sizes have 32 bits


class Trainer:
    def __init__(self, network: Network, threads: int, seed: int) -> None:
        self._network, self._seed = network, seed
        # No thread sees the steps that the others are about to take, and too many of those together overshoot.
        self._batch = max(1, min(network.recipe.batch, _BATCHES_IN_FLIGHT * network.recipe.batch // threads))
        reserve_blas_buffers("scipy", threads)
        self._workers = [Worker(network, self._batch) for _ in range(threads)]

    def run_epoch(self, epoch: int, report: Callable[[int], None]) -> Weights:
        """Visit every token once, calling `report` with the number done. Returns the epoch's weights."""
        network = self._network
        rng = np.random.default_rng([self._seed, epoch])
        places = np.arange(len(network.tokens), dtype=np.uint32)
        rng.shuffle(places)
        snapshots = max(_FEWEST_SNAPSHOTS, len(places) // _TOKENS_A_SNAPSHOT)
        ages = epoch - 1 + np.arange(1, snapshots + 1) / snapshots  # so that the first epoch's poor start counts little
        average = {name: np.zeros_like(values) for name, values in network.values.items()}
        bounds = np.linspace(0, len(network.class_of), len(self._workers) + 1, dtype=int)
        done = 0
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(len(self._workers)) as pool:
            for stretch, share in zip(np.array_split(places, snapshots), ages**2 / (ages**2).sum(), strict=True):
                list(pool.map(lambda worker, part: worker.compose_outputs(*part), self._workers, pairwise(bounds)))
                size = _BATCHES_A_CALL * self._batch * len(self._workers)
                for piece in np.array_split(stretch, max(1, round(len(stretch) / size))):
                    seeds = rng.integers(1 << 63, size=len(self._workers))
                    done += len(piece)
                    batches = ((epoch - 1) * len(places) + done) / network.recipe.batch
                    pace = repeat(min(1, batches / max(network.recipe.warm_up, 1)))
                    list(pool.map(Worker.learn, self._workers, np.array_split(piece, len(self._workers)), seeds, pace))
                    report(done)
                list(pool.map(Worker.finish, self._workers))
                for name, weight in network.weights.items():
                    weight.shrink(1 / snapshots)
                    _add_share(weight.values.reshape(-1), share, average[name].reshape(-1))
        return average if network.recipe.averaged else network.values


def _add_share(values: Floats, share: float, total: Floats) -> None:
    for start in range(0, len(values), _MOST_FOR_BLAS):
        saxpy(values[start : start + _MOST_FOR_BLAS], total[start : start + _MOST_FOR_BLAS], a=share)
