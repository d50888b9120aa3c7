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
    """A `Workers` of trainer.py."""

    def __init__(self, network: Network, threads: int) -> None:
        self._network, self._is_composed = network, False
        batch = max(1, network.recipe.batch * _BATCHES_IN_FLIGHT // max(threads, _BATCHES_IN_FLIGHT))
        self.members, self.tokens_a_call = threads, _BATCHES_A_CALL * batch * threads
        self._workers = [Worker(network, batch) for _ in range(threads)]

    def learn(self, places: NDArray[np.uint32], seeds: NDArray[np.int64], pace: float) -> None:
        require_room_for_blas(self.members)
        if not self._is_composed:
            bounds = np.linspace(0, len(self._network.class_starts) - 1, self.members + 1, dtype=int)
            self._on_each(Worker.compose_outputs, bounds[:-1], bounds[1:])
            self._is_composed = True
        self._on_each(Worker.learn, np.array_split(places, self.members), seeds, repeat(pace))

    def settle(self, decay: float) -> None:
        self._on_each(Worker.finish)
        self._is_composed = False
        for weight in self._network.weights.values():
            weight.shrink(decay)

    def _on_each(self, work: Callable[..., None], *arguments: Iterable[object]) -> None:
        with ThreadPoolExecutor(self.members) as pool:
            list(pool.map(work, self._workers, *arguments))
