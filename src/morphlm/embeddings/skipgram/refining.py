"""Steps after training that take noise out of the vectors, and most of all out of those of rare words."""

import numpy as np

from morphlm.embeddings.nearest_neighbours import Floats, normalise
from morphlm.embeddings.skipgram.preparation import PreparedText

_FREQUENT_WORDS = 10_000
_SHARPNESS = 0.3
_STEM_LETTERS = 5
_STEM_COUNT = 100  # a word that is this common takes half of its stem's vector


def refine(words: Floats, contexts: Floats, text: PreparedText) -> Floats:
    """Unit vectors, from a word table on the sphere and its context table."""
    halfway = normalise(words + normalise(contexts.copy()))
    return _lean_on_stems(_sharpen(halfway), text)


def _sharpen(vectors: Floats) -> Floats:
    """Stretch the axes along which frequent words differ most: the weak ones hold mostly noise."""
    frequent = vectors[:_FREQUENT_WORDS] - vectors.mean(0)
    variances, axes = np.linalg.eigh(frequent.T @ frequent)
    stretch = np.clip(variances / max(np.median(variances), 1e-9), 0.1, 3) ** _SHARPNESS
    return normalise(vectors @ (axes * stretch @ axes.T))


def _lean_on_stems(vectors: Floats, text: PreparedText) -> Floats:
    """Move each word towards those that start with the same letters: the rarer, the further. Codes have no stem."""
    numbers: dict[str, int] = {}
    names = (word if any(map(str.isdigit, word)) else word[:_STEM_LETTERS] for word in text.words)
    stem_of = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    counts = text.counts.astype(np.float32)[:, None]
    stems = np.zeros((len(numbers), vectors.shape[1]), np.float32)
    np.add.at(stems, stem_of, np.sqrt(counts) * vectors)
    vectors += _STEM_COUNT / (_STEM_COUNT + counts) * normalise(stems)[stem_of]
    return normalise(vectors)
