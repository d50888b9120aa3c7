from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from morphlm.training.network.network import Network

_Bigrams = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]

HALF_STEP: float  # what 1 stands for in a table of 16 bits
SURPRISES_A_NAT: float

def sum_rows(matrix: csr_array, table: NDArray[Any], rows: NDArray[np.int32]) -> NDArray[np.float32]:
    """These rows of `matrix @ table`. The table may be in 16 bits."""

class Worker:
    """One thread's share of training. Every method releases the GIL."""

    def __init__(self, network: Network, batch: int) -> None: ...
    def learn(self, places: NDArray[np.uint32], seed: int, pace: float = 1) -> None:
        """Steps are `pace` times the recipe's."""
    def finish(self) -> None: ...
    def compose_outputs(self, first: int, last: int) -> None:
        """Of these classes. Needed for all of them, on any of the workers, after the factors change from outside."""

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
