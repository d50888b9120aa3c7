"""The workers of one machine: threads that share a network's weights without locks."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from morphlm.memory_limit import require_room_for_blas
from morphlm.training._trainer import Worker
from morphlm.training.network.network import Network

_BATCHES_A_CALL = 8  # few enough that Ctrl-C and the progress bar answer at once
_BATCHES_IN_FLIGHT = 2


class Threads:
    """The `Workers` of trainer.py."""

    def __init__(self, network: Network, threads: int) -> None:
        self._network, self._is_fresh = network, False
        batch = max(1, network.recipe.batch * _BATCHES_IN_FLIGHT // max(threads, _BATCHES_IN_FLIGHT))
        self.count, self.tokens_a_call = threads, _BATCHES_A_CALL * batch * threads
        arrays = network.worker_arrays()
        self._workers = [Worker(network, arrays, batch, number, threads) for number in range(threads)]

    def learn(self, places: NDArray[np.uint32], seeds: NDArray[np.int64], rate_scale: float) -> None:
        require_room_for_blas(self.count)
        if not self._is_fresh:
            self._in_parallel(Worker.begin, self._workers)
            self._is_fresh = True
        self._in_parallel(Worker.learn, self._workers, np.array_split(places, self.count), seeds, repeat(rate_scale))

    def synchronise(self, decay: float) -> None:
        self._in_parallel(Worker.finish, self._workers)
        self._is_fresh = False
        for weight in self._network.weights.values():
            weight.shrink(decay)

    def _in_parallel(self, work: Callable[..., None], *arguments: Iterable[object]) -> None:
        if self.count == 1:  # starting a thread would take longer than a short text's step
            list(map(work, *arguments))
            return
        with ThreadPoolExecutor(self.count) as pool:
            list(pool.map(work, *arguments))
