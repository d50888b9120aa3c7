from collections.abc import Mapping, Sequence

from morphlm.correcting.corrected import Found
from morphlm.correcting.cutting import Piece
from morphlm.correcting.habits import Habit
from morphlm.engine._language_model import LanguageModel

class Lexicon:
    def __init__(self, binding: LanguageModel) -> None: ...
    @property
    def is_upper(self) -> bool: ...

class Corrector:
    def __init__(
        self,
        binding: LanguageModel,
        lexicon: Lexicon,
        bare: Sequence[int],
        habits: Sequence[Habit],
        options: Mapping[str, float],
    ) -> None: ...
    def number_of(self, typed: bytes) -> int: ...
    def forget_words(self) -> None: ...
    def correct(self, lines: list[list[Piece]]) -> list[tuple[list[str], list[Found]]]:
        """For each line, the texts of its pieces, and its corrections."""
