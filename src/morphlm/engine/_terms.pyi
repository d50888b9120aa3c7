from collections.abc import Iterable, Sequence

from morphlm.engine._language_model import LanguageModel

MAX_TERMS: int

_Fields = tuple[str, float, list[str], bool]  # a term's text, strength and forms, and whether it is exact
_Header = tuple[int, str]  # its line is 0 if there is none

def read_term_list(contents: bytes) -> tuple[list[tuple[int, _Fields]], _Header]:
    """Each term with its line. A ValueError starts with `line N: ` if one line is to blame."""

def read_words(contents: bytes) -> tuple[list[tuple[str, bool]], _Header]:
    """Each word, and whether a number stands beside it. It fails as `read_term_list` does."""

def read_term(line: bytes) -> _Fields: ...
def names_columns(fields: Iterable[str]) -> bool:
    """Whether the fields differ, and each is a usual name for a column, such as `word`, `src_lang` or `English`."""

def case_for_terms(binding: LanguageModel) -> int: ...
def in_case(case: int, text: str) -> str: ...

class TermTable:
    def __init__(self, binding: LanguageModel, terms: Iterable[tuple[Sequence[bytes], float, bool, bytes]]) -> None:
        """A term is its spellings, its strength, whether it is exact, and how the list writes it.

        A ValueError has its place and its fault.
        """

    def added_to(self, binding: LanguageModel) -> LanguageModel: ...
    def is_form(self, word: bytes) -> bool: ...
    def forms(self) -> dict[bytes, list[dict[bytes, float]]]:
        """By a term's spelling: for each of its tokens, the forms and their priors, best first."""
