from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from morphlm.training.network.network import Network

_Bigrams = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]

INT16_STEP: float  # what 1 stands for in a table of 16 bits
LOSS_STEPS_A_NAT: float  # in a token's recorded loss

def sum_rows(matrix: csr_array, table: NDArray[Any], rows: NDArray[np.int32], sums: NDArray[np.float32]) -> None:
    """Writes these rows of `matrix @ table` to `sums`, without the GIL. The table may be in 16 bits."""

class Worker:
    """One thread's share of training. Every method releases the GIL."""

    def __init__(
        self, network: Network, arrays: dict[str, NDArray[Any]], batch: int, worker: int, workers: int
    ) -> None:
        """All `workers` of a machine share one result of `Network.worker_arrays`. This one's number is `worker`."""
    def begin(self) -> None:
        """Reads the weights afresh. All workers do so together, as they do `finish`."""
    def learn(self, places: NDArray[np.uint32], seed: int, rate_scale: float) -> None:
        """Steps are `rate_scale` times the recipe's."""
    def finish(self) -> None: ...

class Exchange:
    def __init__(
        self,
        following: _Bigrams,
        preceding: _Bigrams,
        sizes: NDArray[np.int64],
        classes: int,
        size_penalty: float,
        class_of: NDArray[np.int32],
    ) -> None: ...
    def tabulate(self) -> None: ...
    def propose(self, first: int, last: int) -> None: ...
    def improve(self, first: int, last: int, anywhere: bool) -> None: ...
