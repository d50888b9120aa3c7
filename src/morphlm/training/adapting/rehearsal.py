"""Sentences drawn from a stored network. They stand in for its old text, so that training does not forget it."""

import numpy as np
from numpy.typing import NDArray

from morphlm.memory_limit import one_blas_thread
from morphlm.models.clbl_file import ClblTables, Floats
from morphlm.text.sentences import END

_MOST_TOKENS = 1_000_000
_MOST_LOGITS = 1 << 31  # in all; only a model with a very wide softmax comes near
_MOST_STREAMS, _LOGITS_AT_ONCE = 4000, 1 << 24
_LONGEST_SENTENCE = 500


def draw_text(tables: ClblTables, tokens: int, rng: np.random.Generator) -> NDArray[np.int32]:
    """Whole sentences with at least so many tokens, unless that would take long. Many are written side by side."""
    layer, begin, end = tables.output_layer, len(tables.words), tables.words.index(END)
    tokens = min(tokens, _MOST_TOKENS, _MOST_LOGITS // layer.widest)
    streams = max(min(tokens // 40, _MOST_STREAMS, _LOGITS_AT_ONCE // layer.widest), 1)
    quota = -(-tokens // streams)
    text = np.full((streams, quota + _LONGEST_SENTENCE), -1, np.int32)
    writing, histories = np.arange(streams), np.full((streams, len(tables.transforms)), begin)
    with one_blas_thread():
        for step in range(text.shape[1] - 1):
            words = layer.draw(_predict(tables, histories), tables.output_vectors, tables.output_biases, rng)
            text[writing, step] = words
            histories = np.column_stack([histories[:, 1:], words])
            histories[words == end] = begin
            if step + 1 >= quota:
                writing, histories = writing[words != end], histories[words != end]
            if not len(writing):
                break
    text[writing, -1] = end
    return text[text >= 0]


def _predict(tables: ClblTables, histories: NDArray[np.int64]) -> Floats:
    """p for each history. The pairs are sorted."""
    _, dim, span = tables.transforms.shape
    z = tables.context_vectors[histories].reshape(len(histories), -1) @ tables.transforms.reshape(-1, span)
    p = z[:, :dim]
    if span > dim:
        p = p + np.maximum(z[:, dim:] + tables.network["hidden_biases"], 0) @ tables.network["hidden_outputs"]
    if tables.pairs is not None and len(tables.pairs):
        keys, wanted = (pairs @ [len(tables.context_vectors), 1] for pairs in (tables.pairs, histories[:, -2:]))
        rows = np.searchsorted(keys[:-1], wanted)
        p += tables.network["pair_vectors"][rows] * (keys[rows] == wanted)[:, None]
    return np.asarray(p)
