import numpy as np
from numpy.typing import NDArray

from morphlm.models._core import CoreModel
from morphlm.shipping.exporting.backoff import Backoff

FOLLOWER: np.dtype[np.void]

def find_followers(
    core: CoreModel,
    lower: Backoff,
    children: NDArray[np.int32],
    nodes: NDArray[np.int32],
    histories: NDArray[np.int32],
    history_starts: NDArray[np.int64],
    wanted: NDArray[np.int32],
    wanted_spans: NDArray[np.int32],
    least_gain: float,
    least_weight: float,
) -> tuple[NDArray[np.void], NDArray[np.float32]]:
    """The followers of these `nodes` of the `lower` orders, and the ν of each, by src/core/exporting/followers.h.

    `children` are those of the orders' trie. A node has a span of `histories` and of `wanted`.
    """
