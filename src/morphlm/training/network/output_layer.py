"""The output layer as arrays: all that `train`, `adapt`, `shrink` and the writing of a file need to know of it.

A layer is a tree of softmaxes whose leaves are the words, as in src/core/neural/output_layer.h. It holds the weights of
its inner nodes. The words' own r̃ and b belong to the model's tables, and are passed in. Both layers have the same
methods. Their losses and gradients are in src/core/training/losses.
"""

import math

import numpy as np

from morphlm.models.clbl import ClblBackend
from morphlm.progress import Progress
from morphlm.text.classes import assign_classes
from morphlm.text.corpus import Corpus
from morphlm.training.network.class_softmax import ClassSoftmax
from morphlm.training.network.clustering import exchange_classes
from morphlm.training.network.softmax_tree import SoftmaxTree
from morphlm.training.network.tree_building import build_tree
from morphlm.training.recipe import Recipe

OutputLayer = SoftmaxTree | ClassSoftmax
Classes = int | dict[str, str] | None  # how many, or the name of each word's, or None for about √V


def choose_output_layer(
    corpus: Corpus, classes: Classes, recipe: Recipe, progress: Progress, threads: int = 1
) -> tuple[Corpus, OutputLayer]:
    """An untrained layer, and the corpus with its words in that layer's order. Takes over the memory of the tokens."""
    words = len(corpus.words)
    if isinstance(classes, dict):
        class_of = assign_classes(corpus.words, classes)
    elif classes == 1:
        class_of = np.zeros(words, np.int32)
    else:
        class_of = exchange_classes(corpus, min(classes or round(math.sqrt(words)), words), recipe, progress, threads)
    if recipe.has_tree:
        tree, order = build_tree(corpus, class_of)
        return corpus.keep(order), SoftmaxTree.untrained(tree, recipe.dim)
    order = np.lexsort((-corpus.counts, class_of))
    return corpus.keep(order), ClassSoftmax.untrained(class_of[order], recipe.dim)


def read_output_layer(model: ClblBackend) -> OutputLayer:
    """The layer whose sections the file has."""
    return SoftmaxTree.read(model) if model.has_tree else ClassSoftmax.read(model)
