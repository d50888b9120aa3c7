import numpy as np
from numpy.typing import NDArray

from morphlm.training.network import Network

_Bigrams = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]

class Worker:
    """One thread's share of training. Every method releases the GIL."""

    def __init__(self, network: Network, batch: int) -> None: ...
    def learn(self, places: NDArray[np.uint32], seed: int, pace: float = 1) -> None:
        """Steps are `pace` times the recipe's."""
    def finish(self) -> None: ...
    def compose_outputs(self, first: int, last: int) -> None: ...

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
