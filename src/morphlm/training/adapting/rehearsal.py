"""Sentences drawn from a stored network. They stand in for its old text, so that training does not forget it."""

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from morphlm.memory_limit import reserve_blas_buffers
from morphlm.models.clbl_file import ClblTables, Floats
from morphlm.text.sentences import END

_MOST_TOKENS = 1_000_000
_MOST_LOGITS = 1 << 31  # in all; only a model with few classes or none comes near
_MOST_STREAMS, _LOGITS_AT_ONCE = 4000, 1 << 24
_LONGEST_SENTENCE = 500


def draw_text(tables: ClblTables, tokens: int, rng: np.random.Generator) -> NDArray[np.int32]:
    """Whole sentences with at least so many tokens, unless that would take long. Many are written side by side."""
    begin, end, largest = len(tables.words), tables.words.index(END), int(np.diff(tables.class_starts).max())
    tokens = min(tokens, _MOST_TOKENS, _MOST_LOGITS // largest)
    streams = max(min(tokens // 40, _MOST_STREAMS, _LOGITS_AT_ONCE // largest), 1)
    quota = -(-tokens // streams)
    text = np.full((streams, quota + _LONGEST_SENTENCE), -1, np.int32)
    writing, histories = np.arange(streams), np.full((streams, len(tables.transforms)), begin)
    reserve_blas_buffers("numpy", 1)
    with threadpool_limits(1, "blas"):
        for step in range(text.shape[1] - 1):
            text[writing, step] = words = _next_words(tables, _predict(tables, histories), rng)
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


def _next_words(tables: ClblTables, p: Floats, rng: np.random.Generator) -> NDArray[np.int64]:
    classes = _draw(p @ tables.class_vectors.T + tables.class_biases, rng)
    words = tables.class_starts[classes].astype(np.int64)
    for number in np.unique(classes):
        members, rows = classes == number, slice(*tables.class_starts[number : number + 2])
        words[members] += _draw(p[members] @ tables.output_vectors[rows].T + tables.output_biases[rows], rng)
    return words


def _draw(logits: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
    """A column for each row, by the row's softmax."""
    sums = np.exp(logits - logits.max(1, keepdims=True)).cumsum(1)
    return np.asarray((sums[:, :-1] < rng.random((len(sums), 1), np.float32) * sums[:, -1:]).sum(1))
