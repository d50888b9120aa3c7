import numpy as np
from numpy.typing import NDArray

from morphlm.embeddings.skipgram.training import SkipGram

NEGATIVES: int
MAX_WINDOW: int
ROW_STEP: int

def learn(model: SkipGram, sentences: NDArray[np.int64], decay: float, seed: int) -> None:
    """Train on sentences, given as spans of the model's tokens; there is at least one. Releases the GIL."""
