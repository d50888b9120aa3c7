"""A plain NumPy CLBL, and random models to hold the core against it."""

import numpy as np
from scipy.special import log_softmax

from morphlm.models.clbl_file import ClblTables, write_clbl


def random_tables(seed, order=3, dim=20, words=150, classes=11):
    rng = np.random.default_rng(seed)

    def normal(*shape):
        return rng.normal(0, dim**-0.25, shape).astype(np.float32)

    factors = ["<w", "<w1", ">7", ">ů", ">17"]
    cuts = np.sort(rng.choice(np.arange(1, words), classes - 1, replace=False))
    return ClblTables(
        words=[*(f"w{n}" for n in range(words - 2)), "</s>", "<unk>"],
        counts=rng.integers(1, 50, words),
        class_starts=np.array([0, *cuts, words], np.int32),
        class_vectors=normal(classes, dim),
        class_biases=normal(classes),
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


def save(tables, path):
    with path.open("wb") as stream:
        write_clbl(stream, tables)
    return path


def log_probabilities(p, class_starts, class_vectors, class_biases, output_vectors, output_biases):
    """ln P(w | h) for every word."""
    by_class = log_softmax(class_vectors @ p + class_biases)
    logits = np.split(output_vectors @ p + output_biases, class_starts[1:-1])
    return np.concatenate([by_class[c] + log_softmax(members) for c, members in enumerate(logits)])


def token_scores(t, sentence):
    numbers = {word: number for number, word in enumerate([*t.words, "<s>"])}

    def q(word):
        if word in numbers:
            return t.context_vectors[numbers[word]]
        rows = [n for n, f in enumerate(t.factors) if (word.startswith if f[0] == "<" else word.endswith)(f[1:])]
        return t.context_factors[rows].sum(0) / np.sqrt(len(rows)) if rows else q("<unk>")

    history = ["<s>"] * len(t.transforms)
    for word in [*sentence.split(), "</s>"]:
        p = sum(q(earlier).astype(float) @ transform for earlier, transform in zip(history, t.transforms, strict=True))
        ln = log_probabilities(p, t.class_starts, t.class_vectors, t.class_biases, t.output_vectors, t.output_biases)
        yield (ln[numbers[word]] if word in numbers else ln[numbers["<unk>"]] - np.log(t.unknown_tokens)) / np.log(10)
        history = [*history[1:], word]
