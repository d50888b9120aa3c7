"""Xing et al.'s comparison, on the novels: plain skip-gram and least squares against unit vectors and a rotation.

python benchmarks/lexicon_paper.py
"""

from collections.abc import Iterator
from pathlib import Path

from measuring import data, made, print_table

from morphlm.embeddings import (
    evaluate_lexicon,
    fit_lexicon,
    load_lexicon,
    load_vectors,
    train_vectors,
    word_similarity,
)

TRAIN, TEST = data("dictionaries/en-es.train.txt"), data("dictionaries/en-es.test.txt")
KINDS = {"plain": {"normalise": False}, "unit": {"refine": False}, "refined": {}}
# The Spanish dimension, the vectors, the method, and whether to centre. The paper compares the first two of each size.
SYSTEMS = [
    (128, "plain", "least-squares", False),
    (128, "unit", "orthogonal", False),
    (128, "plain", "orthogonal", True),
    (128, "unit", "orthogonal", True),
    (128, "refined", "orthogonal", True),
    (64, "plain", "least-squares", False),
    (64, "unit", "orthogonal", False),
]


def vectors(language: str, dim: int, kind: str) -> Path:
    text = data(f"novels/{language}.txt.xz")
    return made(
        f"novels-{language}-{dim}-{kind}.bin",
        lambda path: train_vectors(text, path, dim=dim, threads=1, **KINDS[kind]),
    )


def similarity_rows() -> Iterator[list[str]]:
    for kind in KINDS:
        english = load_vectors(vectors("en", 128, kind))
        sets = (data(f"similarity/EN_{name}.txt") for name in ("WS-353-ALL", "MEN-TR-3k"))
        yield [kind, *(f"{word_similarity(english, pairs).spearman:.3f}" for pairs in sets)]


def lexicon_row(dim: int, kind: str, method: str, centre: bool) -> list[object]:
    def fit(path: Path) -> None:
        source, target = vectors("en", 128, kind), vectors("es", dim, kind)
        fit_lexicon(source, target, path, dictionary=TRAIN, method=method, centre=centre)

    name = method + ", centred" * centre
    lexicon = load_lexicon(made(f"novels-{dim}-{kind}-{method}{'-centred' * centre}.map", fit))
    folds, test = evaluate_lexicon(lexicon, TRAIN, retrieval="nearest", folds=10), evaluate_lexicon(lexicon, TEST)
    figures = (f"{share:.1f}" for result in (folds, test) for share in (result.p_at_1, result.p_at_5))
    return [f"128, {dim}", kind, name, *figures, test.words]


if __name__ == "__main__":
    print_table(["vectors", "WS-353", "MEN"], similarity_rows())
    print()
    print_table(
        ["dimensions", "vectors", "map", "10-fold P@1", "10-fold P@5", "test P@1", "test P@5", "test words"],
        (lexicon_row(*system) for system in SYSTEMS),
    )
