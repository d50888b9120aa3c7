"""Botha & Blunsom's word similarity table: Spearman's ρ × 100 for CLBL and CLBL++, over all pairs of each set.

    python benchmarks/embeddings_similarity.py [LANGUAGE...]

A word that a model has no vector for gets that of `<unk>`, so that all columns are over the same pairs.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

from corpora import linear_model, plain_model
from measuring import data, print_table

from morphlm.embeddings import Vectors, load_vectors, word_similarity


def or_unknown(vectors: Vectors, compose: bool) -> Vectors:
    def fall_back(word: str) -> object:
        composed = vectors.vector(word) if compose else None
        return vectors.vector("<unk>") if composed is None else composed

    return replace(vectors, compose=fall_back)


def rows(language: str) -> Iterator[list[object]]:
    clbl, factored = load_vectors(plain_model(language)), load_vectors(linear_model(language))
    systems = [or_unknown(clbl, False), or_unknown(factored, False), or_unknown(factored, True)]
    for pairs in sorted(data("similarity").glob(f"{language.upper()}_*")):
        seen = word_similarity(factored, pairs, compose=False)
        figures = (f"{100 * word_similarity(system, pairs).spearman:.0f}" for system in systems)
        yield [pairs.stem, seen.pairs, seen.pairs - seen.covered, *figures]


if __name__ == "__main__":
    header = ["set", "pairs", "with an unseen word", "CLBL", "CLBL++", "CLBL++, composed"]
    print_table(header, (row for language in sys.argv[1:] or ["en", "de", "es", "fr", "ru"] for row in rows(language)))
