"""How well each ending fits a history, read off the network's rare words with that ending."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from morphlm.blocks import blocks
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats
from morphlm.training.network.output_layer import read_output_layer

_SHARPNESS = 0.9  # unseen words agree with their history a little less than rare ones do
_MOST_OVER_SPELLER = 10  # the vocabulary may have used up an ending's likely words
_HISTORIES = 3000
_ROWS_AT_ONCE = 1 << 16


def ending_weights(model: ClblBackend, ending_of: NDArray[np.int64], totals: NDArray[np.float64]) -> dict[str, Floats]:
    """`ending_of` is for each word of the model, and `totals` is Z_g. No text is needed, nor any after adapting."""
    counts = np.maximum(model.counts, 1.0)
    likeness = np.where(counts <= 3, 1 / counts, 0.02)  # to an unseen word
    sizes = np.bincount(ending_of, likeness, len(totals)) + 0.5
    shares = np.minimum(sizes / sizes.sum(), _MOST_OVER_SPELLER * totals / totals.sum())
    shares /= shares.sum()

    # An ending's vector is the mean slope of its words' ln P(w | h) in p.
    layer = read_output_layer(model)
    by_ending = _means(ending_of, likeness, sizes)
    by_parent = _means(layer.parents, counts, np.bincount(layer.parents, counts))
    slopes = layer.slopes(_times_outputs(by_parent, model), counts)
    has_parent = _means(layer.parents, np.ones(len(counts)), np.ones(len(slopes))).T
    vectors = _SHARPNESS * (by_ending @ has_parent @ slopes + _times_outputs(by_ending, model))

    logits, biases = typical_p(model) @ vectors.T, np.log(shares)
    for _ in range(5):  # until each ending has its share, over all histories
        biases += np.log(shares / softmax(logits + biases, 1).mean(0))
    return {"ending_vectors": vectors, "ending_biases": biases, "ending_shares": np.log(shares)}


def _means(groups: NDArray[np.integer], weights: NDArray[np.float64], totals: NDArray[np.number]) -> csr_array:
    """A row for each group and a column for each word."""
    words = np.arange(len(groups))
    return csr_array((weights / totals[groups], (groups, words)), shape=(len(totals), len(words)))


def _times_outputs(matrix: csr_array, model: ClblBackend) -> NDArray[np.float64]:
    parts = blocks(matrix.shape[1], _ROWS_AT_ONCE)
    return np.asarray(sum(matrix[:, part] @ model.rows("output_vectors", part) for part in parts))


def typical_p(model: ClblBackend) -> Floats:
    """Of histories whose words are drawn by their frequency."""
    words, counts = [b"<s>" if word == b"</s>" else word for word in model.vocabulary], model.counts + 1e-3
    drawn = np.random.default_rng(0).choice(len(words), (_HISTORIES, model.order - 1), p=counts / counts.sum())
    return model.describe([[words[number] for number in history] for history in drawn.tolist()])[:, :-1]
