"""A plain NumPy CLBL, and random models to hold the core against it."""

import numpy as np
from scipy.special import log_softmax

from morphlm.models.clbl_file import CLASS, CLASSES, GROUP, ClblTables, most_frequent, sections_of, write_sections
from morphlm.training.network.output_layer import ClassSoftmax, SoftmaxTree
from morphlm.training.network.tree import Branch, Tree


def random_tree(rng, words, most_children):
    def branch(kind, size):
        if size <= most_children:
            return Branch(kind, [0] * size)
        nodes = rng.integers(2, min(most_children, size // 2) + 1)
        own = rng.integers(min(most_children, size // 2) - nodes + 1)
        sizes = 1 + rng.multinomial(size - own - nodes, np.ones(nodes) / nodes)
        return Branch(kind, [0] * own, [branch(CLASS if kind == CLASSES else GROUP, each) for each in sizes])

    return Tree.of(branch(CLASSES, words))[0]


def random_tables(seed, order=3, dim=20, words=150, classes=11, hidden=0, children=None, wide=70):
    """With at most so many `children` a node, the output layer is a tree."""
    rng = np.random.default_rng(seed)

    def normal(*shape):
        return rng.normal(0, dim**-0.25, shape).astype(np.float32)

    factors = ["<w", "<w1", ">7", ">ů", ">17"]
    cuts = np.sort(rng.choice(np.arange(1, words), classes - 1, replace=False))
    tables = ClblTables(
        words=[*(f"w{n}" for n in range(words - 2)), "</s>", "<unk>"],
        counts=rng.integers(1, 50, words),
        output_layer=ClassSoftmax(np.array([0, *cuts, words], np.int32), normal(classes, dim), normal(classes)),
        output_vectors=normal(words, dim),
        output_biases=normal(words),
        context_vectors=normal(words + 1, dim),
        transforms=normal(order - 1, dim, dim) * dim**-0.25,
        factors=factors,
        factor_costs=np.empty(0, np.float32),
        prefix_lengths=(1, 2),
        suffix_lengths=(1, 2),
        context_factors=normal(len(factors), dim),
        output_factors=normal(len(factors), dim),
        unknown_tokens=40,
        self_normalised=False,
        metadata={"kind": "CLBL++", "text": {}, "training": {}},
    )
    if hidden:
        tables.transforms = np.concatenate([tables.transforms, normal(order - 1, dim, hidden) * dim**-0.25], 2)
        tables.pairs = np.argwhere(rng.random((words + 1, words + 1)) < 0.3 * (order > 2))
        tables.network = {
            "hidden_biases": normal(hidden),
            "hidden_outputs": normal(hidden, dim) * hidden**-0.5,
            "pair_vectors": normal(len(tables.pairs), dim),
        }
    if children:
        tree = random_tree(rng, words, children)
        tables.output_layer = SoftmaxTree(tree, normal(len(tree), dim), normal(len(tree)))
        tables.wide_words = most_frequent(tables.counts, wide)
    return tables


def save(tables, path):
    with path.open("wb") as stream:
        write_sections(stream, sections_of(tables))
    return path


def predicted(z, weights, pair):
    """p, from z = x W. `pair` is a row of E, or None."""
    if "hidden_outputs" not in weights:
        return z
    linear, hidden = np.split(z, [weights["hidden_outputs"].shape[1]])
    p = linear + np.maximum(hidden + weights["hidden_biases"], 0) @ weights["hidden_outputs"]
    return p if pair is None else p + weights["pair_vectors"][pair]


def log_probabilities(p, class_starts, class_vectors, class_biases, output_vectors, output_biases):
    """ln P(w | h) for every word."""
    by_class = log_softmax(class_vectors @ p + class_biases)
    logits = np.split(output_vectors @ p + output_biases, class_starts[1:-1])
    return np.concatenate([by_class[c] + log_softmax(members) for c, members in enumerate(logits)])


def tree_log_probabilities(p, root, node_vectors, node_biases, output_vectors, output_biases):
    of_words, of_nodes = output_vectors @ p + output_biases, node_vectors @ p + node_biases
    found, waiting = np.empty(len(of_words)), [(root, 0)]
    for branch, above in waiting:
        logits = np.append(of_words[branch.words], of_nodes[[each.number for each in branch.branches]])
        ln = above + logits - np.logaddexp.reduce(logits)
        found[branch.words] = ln[: len(branch.words)]
        waiting.extend(zip(branch.branches, ln[len(branch.words) :], strict=True))
    return found


def narrowed(q, wide_words):
    """All but the wide words keep only their first 32 numbers."""
    if wide_words is None:
        return q
    return q * (np.isin(np.arange(len(q)), wide_words)[:, None] | (np.arange(q.shape[1]) < 32))


def token_scores(t, sentence):
    numbers = {word: number for number, word in enumerate([*t.words, "<s>"])}
    vectors, layer = narrowed(t.context_vectors, t.wide_words), t.output_layer

    def q(word):
        if word in numbers:
            return vectors[numbers[word]]
        rows = [n for n, f in enumerate(t.factors) if (word.startswith if f[0] == "<" else word.endswith)(f[1:])]
        composed = t.context_factors[rows].sum(0) / np.sqrt(len(rows)) if rows else q("<unk>")
        return narrowed(composed[None], None if t.wide_words is None else [])[0]

    def of_all_words(p):
        if isinstance(layer, ClassSoftmax):
            return log_probabilities(p, layer.starts, layer.s, layer.t, t.output_vectors, t.output_biases)
        root = layer.tree.branches()[0]
        return tree_log_probabilities(p, root, layer.vectors, layer.biases, t.output_vectors, t.output_biases)

    history = ["<s>"] * len(t.transforms)
    pairs = {} if t.pairs is None else {tuple(pair): row for row, pair in enumerate(t.pairs.tolist())}
    for word in [*sentence.split(), "</s>"]:
        z = sum(q(earlier).astype(float) @ transform for earlier, transform in zip(history, t.transforms, strict=True))
        p = predicted(z, t.network, pairs.get(tuple(map(numbers.get, history[-2:]))))
        ln = of_all_words(p)
        yield (ln[numbers[word]] if word in numbers else ln[numbers["<unk>"]] - np.log(t.unknown_tokens)) / np.log(10)
        history = [*history[1:], word]
