"""Tables for the SIMD kernels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def aligned_zeros(rows: int, width: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """A table that starts a cache line. NumPy's own start 16 bytes into one, so that half of all loads span two."""
    memory = np.zeros(rows * width + 64, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + rows * width].reshape(rows, width)
