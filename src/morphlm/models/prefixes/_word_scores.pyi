from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from morphlm.engine._language_model import LanguageModel
from morphlm.text.settings import TextSettings

OF_OTHER_UNITS: str
LEAST_USEFUL_WEIGHT: float
UNSEEN_PENALTY: float  # in nats, before the weight

class WordTables:
    """src/core/search/words/word_scores.h. `word_tables` makes one, and threads may share it."""

    def __init__(
        self,
        binding: LanguageModel,
        settings: TextSettings,
        spellings: Sequence[bytes],
        boundaries: Iterable[int] = (),
        marks_ends: bool = False,
        names: Sequence[bytes] = (),
        cut: Callable[[Sequence[str]], list[list[int]]] | None = None,
    ) -> None: ...
    @property
    def is_of_words(self) -> bool: ...
    @property
    def has_terms(self) -> bool: ...
    def sample(self) -> list[str]:
        """The same 60 sentences of the model every time. It is slow for a KenLM binary."""

    def default_weight(self) -> float:
        """In a neural decoder that writes these pieces."""

class WordScores:
    """For one search at a time. `unseen_log10` is added for each word that a model of words lacks."""

    def __init__(self, tables: WordTables, unseen_log10: float = 0, looks_back: bool = True) -> None: ...
    def totals(self, hypotheses: Sequence[Sequence[int]], finished: bool = True) -> NDArray[np.float64]:
        """A row for each list of pieces: its log10 probability, its words, its terms' bonus, and its settled nats.

        The settled nats are those of src/core/search/words/wording.h. Unless the lists are `finished`, the last word of
        each may go on. Only that needs `looks_back`.
        """

class BeamFusion:
    """src/core/search/words/beam_fusion.h"""

    def __init__(
        self, scores: WordScores, prompts: Sequence[Sequence[int]], width: int, is_speech: bool = False
    ) -> None: ...
    def fuse(
        self, rows: NDArray[np.float32], weight: float, word_bonus: float, term_weight: float, candidates: int
    ) -> None: ...
    def advance(self, parents: Sequence[int], pieces: Sequence[int]) -> None: ...

class Beginnings:
    def __init__(self, binding: LanguageModel) -> None: ...
    def probability(self, prefix: bytes) -> float:
        """That a word begins so, where there is no history. Unseen words, terms and a memory count too."""
