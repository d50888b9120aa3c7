"""The escapes that Moses's tokeniser writes for the characters that mean something to its decoder."""

import re

_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_MEANINGS = {escaped: plain for plain, escaped in _ESCAPES.items()} | {"&bar;": "|"}  # as older versions wrote it
_ESCAPE = re.compile("|".join(_MEANINGS))
_TRANSLATION = str.maketrans(_ESCAPES)


def escape(text: str) -> str:
    """What is escaped already is not escaped twice."""
    return unescape(text).translate(_TRANSLATION)


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _MEANINGS[match[0]], text) if "&" in text else text
