"""Which words of a large class a target competes with. src/core/training/word_softmax.h draws them."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl_file import Floats

_FLATNESS = 0.75  # a word's chance follows this power of its count


def rival_chances(counts: NDArray[np.int64], class_starts: NDArray[np.int32], rivals: int) -> Floats:
    """For each word, its chance of being among so many `rivals`; with 0, all are. Counts fall within a class."""
    chances = np.ones(len(counts), np.float32)
    for first, last in pairwise(class_starts.tolist()):
        if 0 < rivals < last - first:
            weights = np.minimum.accumulate(counts[first:last]) ** _FLATNESS
            # The scale that fills the sample if the first k words are certain. The true one is the largest.
            scales = (rivals - np.arange(rivals)) / np.cumsum(weights[::-1])[::-1][:rivals]
            chances[first:last] = np.minimum(scales.max() * weights, 1)
    return chances
