import numpy as np
from numpy.typing import NDArray

def find_pairs(index: NDArray[np.uint64], counts: NDArray[np.int64], likely: NDArray[np.int64]) -> NDArray[np.int64]:
    """The older and the last word of each row of the section "pair_index". Raises ValueError if a row has none.

    The `likely` pairs are tried first, and then others by the product of their words' ranks, until all are found or
    the product is too large. The hashes that are left are undone.
    """
