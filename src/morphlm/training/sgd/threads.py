"""The workers of one machine: threads that share a network's weights without locks."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from morphlm.memory_limit import require_room_for_blas
from morphlm.training._trainer import Worker, sum_rows
from morphlm.training.network.network import Network

_BATCHES_A_CALL = 8  # few enough that Ctrl-C and the progress bar answer at once
_BATCHES_IN_FLIGHT = 2


class Threads:
    """The `Workers` of trainer.py."""

    def __init__(self, network: Network, threads: int) -> None:
        self._network, self._is_fresh = network, False
        batch = max(1, network.recipe.batch * _BATCHES_IN_FLIGHT // max(threads, _BATCHES_IN_FLIGHT))
        self.count, self.tokens_a_call = threads, _BATCHES_A_CALL * batch * threads
        self._arrays = network.worker_arrays()
        self._workers = [Worker(network, self._arrays, batch) for _ in range(threads)]

    def learn(self, places: NDArray[np.uint32], seeds: NDArray[np.int64], rate_scale: float) -> None:
        require_room_for_blas(self.count)
        if not self._is_fresh:
            self._compose_shared_vectors()
        self._in_parallel(Worker.learn, self._workers, np.array_split(places, self.count), seeds, repeat(rate_scale))

    def synchronise(self, decay: float) -> None:
        self._in_parallel(Worker.finish, self._workers)
        self._is_fresh = False
        for weight in self._network.weights.values():
            weight.shrink(decay)

    def _compose_shared_vectors(self) -> None:
        """From the factors as they are now. The workers then keep them up to date."""
        words, vectors = (np.array_split(self._arrays[name], self.count) for name in ("shared_words", "shared_vectors"))
        self._in_parallel(partial(sum_rows, self._network.output, self._network.values["factors"]), words, vectors)
        self._is_fresh = True

    def _in_parallel(self, work: Callable[..., None], *arguments: Iterable[object]) -> None:
        with ThreadPoolExecutor(self.count) as pool:
            list(pool.map(work, *arguments))
