import numpy as np
from numpy.typing import NDArray

from morphlm.models._core import CoreModel

FOLLOWER: np.dtype[np.void]

class Lower:
    """`LowerOrders` of src/core/exporting/followers.h. Threads may share one."""

    def __init__(
        self,
        core: CoreModel,
        children: NDArray[np.int32],
        suffix: NDArray[np.int32],
        last: NDArray[np.int32],
        probability: NDArray[np.float64],
        backoff: NDArray[np.float64],
    ) -> None: ...
    def search(
        self,
        nodes: NDArray[np.int32],
        weights: NDArray[np.float32],
        histories: NDArray[np.int32],
        history_starts: NDArray[np.int64],
        wanted: NDArray[np.int32],
        wanted_spans: NDArray[np.int32],
        least_gain: float,
        least_weight: float,
    ) -> tuple[NDArray[np.void], NDArray[np.float32]]:
        """The followers of these contexts, and the ν of each. A context has a span of `histories` and of `wanted`."""
