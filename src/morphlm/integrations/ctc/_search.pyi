import numpy as np
from numpy.typing import NDArray

from morphlm.integrations.ctc.labels import Labels
from morphlm.models.prefixes._word_scores import WordTables

class Search:
    def __init__(self, labels: Labels, tables: WordTables | None, unseen_log10: float) -> None: ...
    def start(self, weight: float, word_bonus: float, beam: int, margin: float, alike: int) -> None: ...
    def feed(self, rows: NDArray[np.float32]) -> int:
        """Returns the number of hypotheses."""
    def best(self, count: int, has_ended: bool) -> list[tuple[list[tuple[str, int, int]], float, float, float]]: ...
