"""Each function writes a section, from the fields that src/core/file/packed/parts.h describes."""

import numpy as np
from numpy.typing import NDArray

from morphlm.shipping.trie import Indices, Trie

UNFLAGGED_COST: int
UNIGRAM_STEP: float
COUNT_STEP: float
LARGEST_NUMBER: int
ROW_STEPS: NDArray[np.float32]

def pack_strings(strings: list[bytes]) -> bytes: ...
def pack_words(spellings: list[bytes], counts: Indices, parents: Indices, unigrams: Indices) -> bytes: ...
def pack_biases(fineness: int, biases: NDArray[np.floating], counts: NDArray[np.uint32]) -> bytes: ...
def pack_rows(levels: NDArray[np.uint8], numbers: NDArray[np.int16]) -> bytes: ...
def pack_trie(trie: Trie, steps: list[int] = ...) -> bytes:
    """A trie of counts has `steps` for its nodes."""
