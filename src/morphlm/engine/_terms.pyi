from collections.abc import Iterable, Sequence

from morphlm.engine._language_model import LanguageModel

MAX_TERMS: int

def sample_of_vocabulary(binding: LanguageModel, count: int) -> list[bytes]: ...

class TermTable:
    def __init__(self, binding: LanguageModel, terms: Iterable[tuple[Sequence[bytes], float, bool, bytes]]) -> None:
        """A term is its spellings, its strength, whether it is exact, and how the list writes it.

        A ValueError has its place and its fault.
        """

    def added_to(self, binding: LanguageModel) -> LanguageModel: ...
    def is_form(self, word: bytes) -> bool: ...
    def forms(self) -> dict[bytes, list[dict[bytes, float]]]:
        """By a term's spelling: for each of its tokens, the forms and their priors, best first."""
