"""Tables for the SIMD kernels."""

import numpy as np
from numpy.typing import NDArray


def aligned_zeros(rows: int, width: int) -> NDArray[np.float32]:
    """A table that starts a cache line. NumPy's own start 16 bytes into one, so that half of all loads span two."""
    memory = np.zeros(rows * width + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: rows * width].reshape(rows, width)
