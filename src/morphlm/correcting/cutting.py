"""Cuts raw lines into pieces, and says which of them are words that may be corrected."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from morphlm.models.backend import Backend
from morphlm.text.files import BOM
from morphlm.text.sentences import CLOSING_MARKS, decode, encode

# A line is the texts of its pieces. Each also has its token's number, or None if the model does not see it, and a role.
Piece = tuple[str, int | None, int]
FIXED, STOP, PART, WORD, CAPITAL = range(5)  # the roles of src/core/correcting/corrector.h

_LONGEST_WORD = 50
_LONGEST_ABBREVIATION = 4
_QUOTES = "\"'„“”‚‘’«»‹›"
_OPENING = f"{_QUOTES}([*¿¡—–…{BOM}"
_CLOSING = f"{_QUOTES})]*—–{CLOSING_MARKS}"
_STOPS = ".!?…"
_MARK = re.compile(r"\.+|.")
_CHUNK = re.compile(r"\S+\s*|\s+")
_JOINT = re.compile("([-'’—–])")

_MARKUP_SIGN = re.compile(r"[`<>\[\]{}=;$]|~~~|&&|\):")
_MARKUP = re.compile(
    r"""(``.+?``|`[^`]+`|<(?:code|kbd|samp|tt)\b[^<>]*>[^<]*|<[/!?]?[^\W\d][^<>]*>|<!--[^<>]*>|\{[^{}]*\}|\$[^$\s][^$]*\S\$(?!\d)
    |\]\([^()]*\)|(?<!\S)\[\w+\](?!\())""",
    re.VERBOSE,
)
_CODE = re.compile(r"[\w\])] (?:[-+*/:=!<>]?=|=>|&&) \S|(?:[{}]|\w\([^()]*\)[;:])\s*$|^\s*(?:[{}]|\$ |>>> )")
_BLOCK = re.compile(rf"^[\s{BOM}]*(```|~~~)(?!.*\1)|(?<!`)<(pre|script|style)\b", re.IGNORECASE)


class Cutter:
    """It takes the lines of a text in order, as a block of code may span several."""

    def __init__(self, backend: Backend, number_of: Callable[[bytes], int], is_upper: bool) -> None:
        self._backend, self._number_of, self._is_upper = backend, number_of, is_upper
        self.pieces_of = cache(self._cut_chunk)
        self._block_end = ""

    def cut(self, line: str) -> list[Piece]:
        if self._block_end or _MARKUP_SIGN.search(line):
            return self._cut_markup(line)
        return self._cut_prose(line)

    def prepared(self, line: str) -> bytes:
        """The tokens of a line that is not in a block of code, as the model spells them."""
        return b" ".join(self._in_own_case(text) for text, number, _ in self._cut_inline(line) if number is not None)

    def _cut_prose(self, text: str) -> list[Piece]:
        return list(chain.from_iterable(map(self.pieces_of, _CHUNK.findall(text))))

    def _cut_markup(self, line: str) -> list[Piece]:
        if self._block_end:
            if self._block_end in line.lower():
                self._block_end = ""
            return [_hidden(line)]
        if block := _BLOCK.search(line):
            end = block[1] or f"</{block[2].lower()}"
            self._block_end = "" if end in line[block.end() :].lower() else end
            return [_hidden(line)]
        return self._cut_inline(line)

    def _cut_inline(self, line: str) -> list[Piece]:
        parts = _MARKUP.split(line)
        if _CODE.search(" ".join(parts[::2])) or (line.lstrip().startswith("{") and line.rstrip().endswith("}")):
            return [_hidden(line)]
        pieces = []
        for place, part in enumerate(parts):
            pieces += [_hidden(part)] if place % 2 else self._cut_prose(part)
        return pieces

    def _cut_chunk(self, spaced: str) -> tuple[Piece, ...]:
        """What lies between spaces, with the spaces after it."""
        chunk = spaced.rstrip()
        if chunk.isalpha():
            return self._word(chunk), _hidden(spaced[len(chunk) :])
        rest = chunk.lstrip(_OPENING)
        core = rest.rstrip(_CLOSING)
        opening, closing = chunk[: len(chunk) - len(rest)], rest[len(core) :]
        may_be_shortened = closing.startswith(".") and 0 < len(core) <= _LONGEST_ABBREVIATION
        if closing[:1] in (".", "'", "’") and self._knows(core + closing[0]) and not self._knows(core):
            words, closing = [self._piece(core + closing[0], FIXED)], closing[1:]
        else:
            words = self._words(core, PART if may_be_shortened and not self._knows(core) else WORD)
        role = STOP if any(mark in closing[may_be_shortened:] for mark in _STOPS) else FIXED
        return *self._marks(opening, FIXED), *words, *self._marks(closing, role), _hidden(spaced[len(chunk) :])

    def _words(self, core: str, role: int) -> list[Piece]:
        if _is_of_letters(core):
            return [self._word(core, role)]
        parts = _JOINT.split(core)
        if self._knows(core) or not all(map(_is_of_letters, parts[::2])):
            return [self._piece(core, FIXED)] if core else []
        if len(parts) == 3 and parts[1] in "'’" and self._knows(parts[0] + "'"):  # as in l'école
            return [self._piece(parts[0] + parts[1], FIXED), self._word(parts[2], role)]
        return [self._piece(part, FIXED) if i % 2 else self._word(part, PART) for i, part in enumerate(parts)]

    def _word(self, word: str, role: int = WORD) -> Piece:
        if len(word) > _LONGEST_WORD:
            role = FIXED
        elif word == word.lower() or (self._is_upper and word.isupper()):
            pass
        elif word[1:] == word[1:].lower():
            role = CAPITAL if role == WORD else role
        else:
            role = PART if word.isupper() else FIXED
        return self._piece(word, role)

    def _marks(self, marks: str, role: int) -> Iterator[Piece]:
        for mark in _MARK.findall(marks):
            if self._knows(mark):
                yield self._piece(mark, role)
            else:
                yield (mark, self._number_of(b'"'), role) if mark in _QUOTES else _hidden(mark)

    def _piece(self, text: str, role: int) -> Piece:
        return text, self._number_of(self._spelt(text)), role

    def _knows(self, text: str) -> bool:
        return bool(text) and self._backend.knows(self._in_own_case(text))

    def _in_own_case(self, text: str) -> bytes:
        return encode(decode(self._spelt(text)).upper()) if self._is_upper else self._spelt(text)

    def _spelt(self, text: str) -> bytes:
        if not text.isalpha() or self._backend.settings.dotless_i:
            text = self._backend.settings.respell(text).replace("’", "'") or text
        return encode(unicodedata.normalize("NFC", text.lower()))


def _hidden(text: str) -> Piece:
    return text, None, FIXED


def _is_of_letters(text: str) -> bool:
    return text.isalpha() or (text[:1].isalpha() and all(unicodedata.category(letter)[0] in "LM" for letter in text))
