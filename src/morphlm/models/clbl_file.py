"""Writes a .mlm file. src/core/neural/model.h reads it, and docs/formats.md describes it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from morphlm.models import _core
from morphlm.text.sentences import BEGIN, UNKNOWN

if TYPE_CHECKING:
    from morphlm.training.network.output_layer import OutputLayer

Floats = NDArray[np.float32]
Sections = dict[str, Any]  # buffers

_COUNTS = ("order", "width", "words", "classes", "projected_words", "factors", "self_normalised")
SHAPE = np.dtype([*((name, np.uint32) for name in _COUNTS), ("unseen_log10", np.float32)])

NGRAM = np.dtype([("suffix", np.uint32), ("oldest", np.uint32), ("alpha", np.float32), ("gamma", np.float32)])

SPELLER_NODE = np.dtype(
    [("children", np.uint32), ("suffix", np.uint32), ("letter", np.uint16), ("cost", np.uint8), ("back_off", np.uint8)]
)
SPELLER_RECIPE = np.dtype([("most_endings", np.uint32), ("least_worth", np.float32)])

# Of a node of a tree: how many of its children are words, how many are nodes, and what it stands for.
TREE_NODE = np.dtype([("words", np.uint8), ("nodes", np.uint8), ("kind", np.uint8)])
CLASSES, CLASS, GROUP = range(3)  # a group is some of the words of a class

NARROW_WIDTH = _core.WIDTH_STEP  # the numbers of q̃ that a rare word has, in a model with a tree
PROJECTED_WORDS = 30_000  # in any other model, the most frequent words, whose q̃·W_j are stored ready-made
_PROJECTED_BYTES = 6_000_000  # or as many of them as fit this
_NOT_PROJECTED = 0xFFFFFFFF
_ROWS_AT_ONCE = 1 << 10


@dataclass
class ClblTables:
    """A trained model, with its factors already summed. `<s>` has the last context row."""

    words: Sequence[str]  # in the order of the output layer
    counts: NDArray[np.int64]
    output_layer: "OutputLayer"
    output_vectors: Floats
    output_biases: Floats
    context_vectors: Floats
    transforms: Floats  # W: [order - 1, dim, dim + hidden units], oldest position first
    factors: Sequence[str]
    factor_costs: Floats
    prefix_lengths: Sequence[int]
    suffix_lengths: Sequence[int]
    context_factors: Floats
    output_factors: Floats
    unknown_tokens: float  # how many training tokens `<unk>` stood for
    self_normalised: bool
    metadata: dict[str, Any]
    network: dict[str, Floats] = field(default_factory=dict)  # the context network's other weights, by section
    pairs: NDArray[np.int64] | None = None  # the two words of each row of "pair_vectors"
    wide_words: NDArray[np.intp] | None = None  # with a tree: those whose q̃ counts beyond NARROW_WIDTH, in any order


def write_sections(stream: BinaryIO, sections: Sections) -> None:
    """The container around named buffers."""
    raw = {name: np.frombuffer(content, np.uint8) for name, content in sections.items()}
    for part in (memoryview(_core.file_header(raw)), *(content.data for content in raw.values())):
        stream.write(part)
        stream.write(bytes(-len(part) % _core.ALIGNMENT))


def sections_of(tables: ClblTables) -> Sections:
    """They share no memory with the tables, which may go on being trained."""
    positions, dim, _ = tables.transforms.shape
    width = padded(dim)
    words = [word.encode() for word in tables.words]
    factors = [factor.encode() for factor in tables.factors]
    layer = tables.output_layer

    transforms = np.insert(tables.transforms, [dim] * (width - dim), 0, axis=2)  # p is padded like any row
    frequent = tables.wide_words
    if frequent is None:
        fitting = _PROJECTED_BYTES // (positions * transforms.shape[2])
        frequent = most_frequent(tables.counts, min(PROJECTED_WORDS, fitting))
    unigrams = np.maximum(tables.counts, 1.0)  # a word may occur only in the held-out text
    unknown_tokens = max(tables.unknown_tokens, 1)
    unigrams[tables.words.index(UNKNOWN)] = unknown_tokens

    parents = layer.parents[-1] + 1
    sizes = (positions + 1, width, len(words), parents, len(frequent), len(factors), tables.self_normalised)
    masks = [sum(1 << length for length in lengths) for lengths in (tables.prefix_lengths, tables.suffix_lengths)]
    sections = {
        "shape": np.array([(*sizes, -np.log10(unknown_tokens))], SHAPE),
        "metadata": json.dumps(tables.metadata | {"dim": dim}).encode(),
        "words": b"\n".join(words),
        "word_index": _core.string_index([*words, BEGIN.encode()], labelled=False),
        "counts": np.minimum(tables.counts, 0xFFFFFFFF).astype(np.uint32),
        "unigrams": np.log10(unigrams / unigrams.sum()).astype(np.float32),
        **layer.layout,
        **layer.arrays,
        "output_biases": tables.output_biases.copy(),
        "factors": b"\n".join(factors),
        "factor_index": _core.string_index(factors, labelled=True),
        "factor_scheme": np.array(masks, np.uint32),
        "factor_costs": tables.factor_costs,
    }
    matrices = {
        **layer.matrices,
        "output_vectors": tables.output_vectors,
        "transforms": transforms.transpose(0, 2, 1).reshape(-1, dim),
        "output_factors": tables.output_factors,
    }
    if tables.pairs is not None:
        sections["pair_index"] = _core.pair_index(tables.pairs)
        sections["pair_words"] = tables.pairs.astype(np.uint32, order="C").reshape(-1)
    sections |= _whole_contexts(tables, transforms, frequent) if tables.wide_words is None else _narrow_contexts(tables)
    return sections | weight_sections(matrices | tables.network)


def most_frequent(counts: NDArray[np.int64], many: int) -> NDArray[np.intp]:
    """`<s>`, and then words by falling count."""
    return np.argsort(-np.append(counts, counts.max() + 1), kind="stable")[:many]


def _narrow_contexts(tables: ClblTables) -> Sections:
    wide_words = np.asarray(tables.wide_words)
    sections = weight_sections({"wide_vectors": tables.context_vectors[wide_words]})
    narrow = {"context_vectors": tables.context_vectors, "context_factors": tables.context_factors}
    return sections | weight_sections(narrow, NARROW_WIDTH) | {"wide_words": wide_words.astype(np.uint32)}


def _whole_contexts(tables: ClblTables, transforms: Floats, frequent: NDArray[np.intp]) -> Sections:
    projected_row = np.full(len(tables.words) + 1, _NOT_PROJECTED, np.uint32)
    projected_row[frequent] = np.arange(len(frequent))
    projected = tables.context_vectors[frequent] @ np.hstack(list(transforms))
    matrices = {"context_vectors": tables.context_vectors, "context_factors": tables.context_factors}
    matrices["projected"] = projected.reshape(-1, transforms.shape[2])
    return weight_sections(matrices) | {"projected_row": projected_row}


def weight_sections(weights: dict[str, Floats], most_columns: int | None = None) -> Sections:
    """A vector is stored as it is, and a matrix in eight bits with its scales."""
    sections: Sections = {}
    for name, values in weights.items():
        if values.ndim == 1:
            sections[name] = values.astype(np.float32)
        else:
            sections[name], sections[f"{name}.scales"] = _quantise(
                values, min(values.shape[1], most_columns or values.shape[1])
            )
    return sections


def padded(length: int) -> int:
    return length + -length % _core.WIDTH_STEP


def _quantise(matrix: Floats, columns: int) -> tuple[NDArray[np.int8], Floats]:
    """Eight bits for each number of the first `columns`, and one scale a row."""
    values = np.zeros((len(matrix), padded(columns)), np.int8)
    scales = np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        values[rows, :columns], scales[rows] = in_eight_bits(matrix[rows][:, :columns])
    return values.reshape(-1), scales


def in_eight_bits(rows: Floats) -> tuple[Floats, Floats]:
    """Whole numbers, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(1), 1e-12) / 127
    return np.rint(rows / scales[:, None]), scales
