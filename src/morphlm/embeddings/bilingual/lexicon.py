"""Two vocabularies in one space, and translation between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from morphlm.embeddings.bilingual.mapping import Maps, Recipe
from morphlm.embeddings.nearest_neighbours import CSLS_WORDS, Floats, Rows, hubness, nearest
from morphlm.embeddings.vectors import Ranking, Vectors, look_up
from morphlm.embeddings.word_lists import read_dictionary
from morphlm.errors import InputError, check_choice
from morphlm.progress import Progress, silent
from morphlm.text.files import StrPath

Retrieval = Literal["csls", "nearest"]


@dataclass(eq=False)
class Lexicon:
    """What a MAP file holds. Make one with `fit_lexicon` or `load_lexicon`; only `translate` is public."""

    source: Vectors  # as the recipe prepared them
    target: Vectors
    recipe: Recipe
    seeds: Rows  # the pairs that the user's dictionary gave
    maps: Maps
    target_hubness: Floats | None = None  # measured when first needed
    path: Path | None = None  # of its MAP file, which no output may replace

    def translate(
        self, words: Iterable[str], k: int = 5, *, retrieval: Retrieval = "csls", progress: Progress = silent
    ) -> dict[str, Ranking]:
        """The k best translations of each word that has a vector, with their CSLS scores or cosines."""
        known, vectors = look_up(self.source, words, k)
        rows, scores = self.search(vectors, k, retrieval, progress)
        if retrieval == "csls":
            scores = 2 * scores - hubness(vectors @ self.maps[0], self.mapped_target, progress)[:, None]
        return {
            word: [(self.target.words[row], float(score)) for row, score in zip(*found, strict=True)]
            for word, *found in zip(known, rows, scores, strict=True)
        }

    def search(self, vectors: Floats, k: int, retrieval: Retrieval, progress: Progress) -> tuple[Rows, Floats]:
        """CSLS is 2 cos(x, z) − r(z) − r(x). The last term does not change the order, so this ranks by cos − r(z)/2."""
        check_choice("retrieval", retrieval, get_args(Retrieval))
        penalties = self.measure_hubness(progress) / np.float32(2) if retrieval == "csls" else None
        return nearest(vectors @ self.maps[0], self.mapped_target, k, penalties, progress)

    def measure_hubness(self, progress: Progress = silent) -> Floats:
        if self.target_hubness is None:
            self.target_hubness = hubness(self.mapped_target, self.source.matrix[:CSLS_WORDS] @ self.maps[0], progress)
        return self.target_hubness

    @cached_property
    def mapped_target(self) -> Floats:
        return self.target.matrix @ self.maps[1] if self.recipe.method == "whitened" else self.target.matrix


class Dictionary:
    """A dictionary file. It is read at once, so that its faults show before any work."""

    def __init__(self, path: StrPath) -> None:
        self.path, self.pairs = path, read_dictionary(path)

    def rows(self, source: Vectors, target: Vectors) -> Rows:
        """The distinct pairs in which both words have a vector."""
        found, backwards = self._rows(source, target), self._rows(target, source)
        if len(backwards) > 2 * len(found):
            counts = f"{len(found)} of its pairs have vectors for both words, and {len(backwards)} if read backwards"
            raise InputError(
                self.path, None, f"{counts}. The source word comes first: swap the columns or the vectors."
            )
        if not len(found):
            raise InputError(self.path, None, f"none of its {len(self.pairs)} pairs has vectors for both words")
        return found

    def _rows(self, first: Vectors, second: Vectors) -> Rows:
        rows = ((first.row(one), second.row(other)) for one, other in self.pairs)
        return np.array(list(dict.fromkeys(pair for pair in rows if None not in pair)), np.intp).reshape(-1, 2)
