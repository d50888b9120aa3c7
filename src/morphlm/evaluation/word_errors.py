"""The word error rate: which words are compared, and which of them are wrong."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from morphlm.errors import MorphlmError
from morphlm.text.cleaning import clean

if TYPE_CHECKING:
    from morphlm.models.model import Model
    from morphlm.text.term_list import Term

_WORST = 10


def plain_words(text: str) -> str:
    """As word error rates are usually taken: in lower case, with no punctuation but apostrophes inside words."""
    return " ".join(_words_of(text)).replace("İ", "i").lower()


def _words_of(text: str) -> list[str]:
    text = clean(text)
    marks = {ord(mark): " " for mark in set(text) - {"'"} if unicodedata.category(mark)[0] in "PS"}
    return [bare for word in text.translate(marks).split() if (bare := word.strip("'"))]


class ListedWords:
    """Finds terms in a text. With `listed`, a model that has these terms, it finds the forms that it guesses too."""

    def __init__(self, terms: Iterable["Term"], listed: "Model | None" = None) -> None:
        def forms(word: str) -> frozenset[str]:
            with suppress(MorphlmError):  # the model cuts this term into other words
                return frozenset(map(plain_words, [word, *(listed.forms(word) if listed else ())]))
            return frozenset([plain_words(word)])

        self._starting: dict[str, list[tuple[str, list[frozenset[str]]]]] = {}
        for term in terms:
            for spelling in (term.text, *term.forms):
                pattern = list(map(forms, _words_of(spelling)))
                for first in pattern[0] if pattern else ():
                    self._starting.setdefault(first, []).append((term.text, pattern))

    def terms_at(self, words: Sequence[str]) -> dict[int, str]:
        """The term that each word is part of, by the word's place. A phrase counts only if it is whole."""
        found: dict[int, str] = {}
        for start, word in enumerate(words):
            for term, pattern in self._starting.get(word, ()):
                places = range(start, start + len(pattern))
                if places[-1] < len(words) and all(words[place] in pattern[place - start] for place in places):
                    for place in places:
                        found.setdefault(place, term)
        return found


@dataclass
class _Tally:
    words: int = 0
    edits: Counter[str] = field(default_factory=Counter)

    def summary(self) -> dict[str, Any]:
        errors = self.edits.total()
        kinds = {"substitutions": "replace", "deletions": "delete", "insertions": "insert"}
        counts = {name: self.edits[tag] for name, tag in kinds.items()}
        return {"wer": 100 * errors / max(self.words, 1), "errors": errors, "words": self.words} | counts


def word_errors(
    hypotheses: Sequence[str],
    references: Sequence[str],
    names: Sequence[str] | None = None,
    listed: ListedWords | None = None,
) -> dict[str, Any]:
    """What `morphlm wer --json` prints. An error is on a term if the word that was said, or was inserted, is listed."""
    from rapidfuzz.distance import Levenshtein  # which BLEU need not wait for

    whole, on_terms, elsewhere = _Tally(), _Tally(), _Tally()
    of_term: dict[str, _Tally] = {}
    of_text = []
    letters = wrong_letters = 0
    names = names or [f"line {number}" for number in range(1, len(references) + 1)]
    for name, *texts in zip(names, hypotheses, references, strict=True):
        hypothesis, reference = map(plain_words, texts)
        written, said = hypothesis.split(), reference.split()
        written_terms, said_terms = (listed.terms_at(words) if listed else {} for words in (written, said))
        own = _Tally(len(said))
        whole.words += len(said)
        on_terms.words += len(said_terms)
        elsewhere.words += len(said) - len(said_terms)
        for term in said_terms.values():
            of_term.setdefault(term, _Tally()).words += 1
        for edit in Levenshtein.editops(said, written):
            hit = written_terms.get(edit.dest_pos) if edit.tag == "insert" else said_terms.get(edit.src_pos)
            groups = [elsewhere] if hit is None else [on_terms, of_term.setdefault(hit, _Tally())]
            for tally in (whole, own, *groups):
                tally.edits[edit.tag] += 1
        of_text.append((name, own))
        letters += len(reference)
        wrong_letters += Levenshtein.distance(reference, hypothesis)
    result = whole.summary() | {"cer": 100 * wrong_letters / max(letters, 1), "texts": len(names)}
    result["worst"] = _worst(of_text)
    if listed:
        result |= {"terms": on_terms.summary() | {"worst": _worst(of_term.items())}, "other": elsewhere.summary()}
    return result


def _worst(tallies: Iterable[tuple[str, _Tally]]) -> list[dict[str, Any]]:
    """By the number of errors, as the highest rates are those of texts of one word."""
    wrong = sorted((pair for pair in tallies if pair[1].edits), key=lambda pair: -pair[1].edits.total())
    return [{"name": name} | tally.summary() for name, tally in wrong[:_WORST]]
