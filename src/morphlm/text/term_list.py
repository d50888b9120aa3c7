"""Terms as users list them, in Python or in a file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from morphlm.engine._terms import read_term, read_term_list
from morphlm.text.files import StrPath
from morphlm.text.listed_entries import read_list
from morphlm.text.sentences import encode


@dataclass(frozen=True)
class Term:
    """A word or a phrase to favour. `forms` are added to those that are guessed, and with `exact` none are guessed."""

    text: str
    strength: float = 1.0
    forms: Sequence[str] = ()
    exact: bool = False
    place: tuple[StrPath, int] | None = field(default=None, compare=False, repr=False)  # its file and line

    def __post_init__(self) -> None:
        if isinstance(self.forms, str):
            raise TypeError("expected a list of forms, not one string")
        object.__setattr__(self, "forms", tuple(self.forms))
        if not all(isinstance(spelling, str) for spelling in (self.text, *self.forms)):
            raise TypeError("a term and its forms must be strings")


Terms = Iterable[str | Term | tuple[str, float]] | Mapping[str, float]


def terms_of(given: Terms, exact: bool = False) -> list[Term]:
    """A string is read as a line of a file is."""
    terms = list(map(_term_of, given.items() if isinstance(given, Mapping) else given))
    return [replace(term, exact=True) for term in terms] if exact else terms


def given_terms(given: StrPath | Terms) -> list[Term]:
    """For a job that takes a file or a list."""
    return read_terms(given) if isinstance(given, str | os.PathLike) else terms_of(given)


def read_terms(path: StrPath) -> list[Term]:
    """The terms of a file, for `Model.with_terms`. A line is `term`, `term:10`, or a term, a tab and a number.

    Forms follow the term, each after a `|`, and a `=` before the term asks that none be guessed.
    """
    return [Term(*fields, (path, line)) for line, fields in read_list(path, read_term_list)]


def _term_of(given: str | Term | tuple[str, float]) -> Term:
    if isinstance(given, str):
        return Term(*read_term(encode(given)))
    if isinstance(given, tuple | list):
        return Term(*given)
    if not isinstance(given, Term):
        raise TypeError(f"expected a term as a string, a pair or a Term, not {type(given).__name__}")
    return given
