"""Which letters are others with an accent, by Unicode's own tables."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

_LAST_CODE = 0x30FF  # of the kana; later scripts have no accents
_VIRAMA = 9  # a combining class, whose marks are letters in their own right
_ADDITION = re.compile(" WITH .*|DOTLESS ")


@cache
def bare_letters() -> list[int]:
    """By code point, that of the letter without its accents, or 0 for an accent that stands alone."""
    return [_bare(chr(code)) for code in range(_LAST_CODE + 1)]


def _bare(letter: str) -> int:
    if _is_accent(letter):
        return 0
    first, *rest = list(unicodedata.normalize("NFD", letter))
    if not letter.isalpha() or not all(map(_is_accent, rest)):
        return ord(letter)
    if first.islower():  # a stroke, as in ł and ø, shows only in the letter's name
        with suppress(KeyError):
            first = unicodedata.lookup(_ADDITION.sub("", unicodedata.name(first)))
    return ord(first)


def _is_accent(letter: str) -> bool:
    return unicodedata.combining(letter) not in (0, _VIRAMA)
