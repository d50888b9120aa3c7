"""Gives the terms in a recogniser's raw text the list's capitals. Only the case of letters changes."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import regex

_RUNS = regex.compile(r"(\w+)")
_ALIKE = str.maketrans({"İ": "i", "ı": "i", "ς": "σ", "’": "'", "ʼ": "'", "\N{COMBINING DOT ABOVE}": None})


class _Term(NamedTuple):
    written: list[str]  # its runs of letters
    forms: list[set[str]]  # the keys of each
    marks: list[str]  # what follows each, without spaces


class RawCapitals:
    def __init__(self, terms: Iterable[tuple[str, Sequence[Iterable[str]]]], is_rare: Callable[[str], bool]) -> None:
        """A term is its spelling in the list, and the forms of each of its tokens, the listed one first."""
        self._is_rare = is_rare
        self._starting: dict[str, list[_Term]] = {}
        self._anywhere: dict[str, str] = {}
        listed = (_term_of(spelling, tokens) for spelling, tokens in terms if spelling != spelling.lower())
        for term in sorted((term for term in listed if term.written), key=lambda term: -len(term.written)):
            for form in term.forms[0]:
                self._starting.setdefault(form, []).append(term)
            for written, forms in zip(term.written, term.forms, strict=True):
                self._anywhere |= dict.fromkeys(forms if len(written) > 2 else (), written)

    def of_text(self, text: str, one_case: bool) -> str:
        """A recogniser that has both cases is trusted with a lone word, unless that is rare or oddly written."""
        parts = _RUNS.split(text)
        runs, gaps, start = parts[1::2], parts[2::2], 0
        keys = list(map(_key, runs))
        while start < len(runs):
            fitting = (term for term in self._starting.get(keys[start], ()) if _fits(term, keys, gaps, start))
            written = next((term.written for term in fitting if one_case or not _is_plain_word(term)), None)
            if written is None:
                is_term = keys[start] in self._anywhere and self._is_rare(runs[start])
                written = [self._anywhere[keys[start]] if is_term else ""]
            for offset, each in enumerate(written):
                runs[start + offset] = _recased(runs[start + offset], each)
            start += len(written)
        parts[1::2] = runs
        return "".join(parts)


def _key(text: str) -> str:
    return text.translate(_ALIKE).lower().translate(_ALIKE)


def _term_of(spelling: str, tokens: Sequence[Iterable[str]]) -> _Term:
    """A form differs from its token in the last run, or adds one as `'s` does."""
    forms_of: dict[str, set[str]] = {}
    for token in tokens:
        listed, *others = (_RUNS.findall(_key(form)) for form in token)
        if listed:
            forms_of[listed[-1]] = {runs[-1] for runs in others if len(runs) == len(listed)}
    parts = _RUNS.split(spelling)
    forms = [{_key(run), *forms_of.get(_key(run), ())} for run in parts[1::2]]
    return _Term(parts[1::2], forms, list(map(_marks_in, parts[2::2])))


def _marks_in(gap: str) -> str:
    return "".join(_key(gap).split())


def _fits(term: _Term, keys: list[str], gaps: list[str], start: int) -> bool:
    stop = start + len(term.written)
    if stop > len(keys) or not all(key in forms for key, forms in zip(keys[start:stop], term.forms, strict=True)):
        return False
    *inner, last = map(_marks_in, gaps[start:stop])
    return inner == term.marks[:-1] and last.startswith(term.marks[-1])


def _is_plain_word(term: _Term) -> bool:
    first = term.written[0]
    return len(term.written) == 1 and not term.marks[0] and first.isalpha() and (first.istitle() or first.isupper())


def _recased(run: str, written: str) -> str:
    if written == written.lower():
        return run
    shared = [*(_key(own) == _key(listed) for own, listed in zip(run, written, strict=False)), False].index(False)
    start = "".join(
        listed if _differ_in_case(own, listed) else own for own, listed in zip(run, written[:shared], strict=False)
    )
    return start + (run[shared:].lower() if run.isupper() and not written.isupper() else run[shared:])


def _differ_in_case(first: str, second: str) -> bool:
    return first.isupper() != second.isupper()
