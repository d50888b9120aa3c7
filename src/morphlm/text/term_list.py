"""Terms as users list them, in Python or in a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath
from morphlm.text.listed_entries import read_entries, row_of_table, split_weight, unquoted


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


def read_terms(path: StrPath) -> list[Term]:
    """The terms of a file, for `Model.with_terms`. A line is `term`, `term:10`, or a term, a tab and a number.

    Forms follow the term, each after a `|`, and a `=` before the term asks that none be guessed.
    """
    entries = read_entries(path, "\t:;|,=")
    bare = [entry for entry in entries if unquoted(entry.text) == entry.text or '"' in unquoted(entry.text)]
    with_tabs = (entry for entry in entries if "\t" in entry.text)
    if wrong := next(with_tabs, None) or row_of_table(bare, ",;"):
        advice = "Put each term on its own line, and in double quotes if it has a comma."
        raise InputError(path, wrong.line, f"expected one term, found {quote(wrong.text)}. {advice}")
    if not entries:
        raise InputError(path, None, "has no terms")
    if len(entries) > 1 and all(re.search(r"^[\d.]+ | [\d.]+$", entry.text) for entry in entries):
        advice = "Write a strength as term:10, and put a term that has a number in double quotes."
        raise InputError(path, entries[0].line, f"every line has a number beside it, which may be a strength. {advice}")
    return [_parsed(text, number, (path, line)) for line, text, number in entries]


def _term_of(given: str | Term | tuple[str, float]) -> Term:
    if isinstance(given, str):
        return _parsed(*split_weight(given.strip()))
    if isinstance(given, tuple | list):
        return Term(*given)
    if not isinstance(given, Term):
        raise TypeError(f"expected a term as a string, a pair or a Term, not {type(given).__name__}")
    return given


def _parsed(text: str, number: str, place: tuple[StrPath, int] | None = None) -> Term:
    text = unquoted(text)
    listed, *forms = map(str.strip, text.removeprefix("=").split("|"))
    strength = float(number.strip('"').replace(",", ".")) if number else 1.0
    return Term(listed, strength, forms, text.startswith("="), place)
