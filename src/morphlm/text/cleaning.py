"""One spelling for text that reads the same.

A stored model depends on these rules, so a change is a new revision of the text settings.
src/core/engine/clean_text.cc tells the text that they leave alone, and decoder_feature/unicode.cc applies them to a
decoder's words.
"""

import re
from unicodedata import normalize

from morphlm.text.sentences import split_words


def _between(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + _between("\u2000", "\u200a")
# The soft hyphen, the zero-width spaces, and the marks of direction.
_INVISIBLE = "\xad\u061c\u200b\u200e\u200f\ufeff" + _between("\u202a", "\u202e") + _between("\u2060", "\u206f")
_REPLACEMENTS = {
    **dict.fromkeys(_SPACES, " "),
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("\u02bc\u2018\u2019\uff07", "'"),
    **dict.fromkeys("\u2010\u2011", "-"),
    **{ligature: normalize("NFKC", ligature) for ligature in _between("\ufb00", "\ufb06")},
}
_REPLACED = re.compile(f"[{''.join(_REPLACEMENTS)}]")
_DOUBTFUL = re.compile(f"[{''.join(_REPLACEMENTS)}\xb4\u200c\u200d]")
_ACUTE_FOR_APOSTROPHE = re.compile("(?<=[A-Za-z])\xb4")
# The scripts before Hebrew, such as Latin and Cyrillic, need no joiners. Persian, Indic scripts and emoji do.
_NEEDLESS_JOINERS = re.compile(
    "(?<=[!-\u058f])[\u200c\u200d]+(?![\u0590-\U0010ffff])|(?<![!-\U0010ffff])[\u200c\u200d]+(?=[!-\u058f])"
)


def clean(text: str) -> str:
    """In NFC, with plain spaces, apostrophes and hyphens, and with no ligatures or invisible characters."""
    if text.isascii():
        return text
    text = normalize("NFC", text)
    if not _DOUBTFUL.search(text):
        return text
    text = _REPLACED.sub(lambda found: _REPLACEMENTS[found[0]], text)
    text = _NEEDLESS_JOINERS.sub("", text)
    return normalize("NFC", _ACUTE_FOR_APOSTROPHE.sub("'", text))


def clean_word(word: str) -> str:
    """For calls that take one word. It stays as it is if cleaning would make it several, or none."""
    cleaned = clean(word)
    words = split_words(cleaned)
    return words[0] if len(words) == 1 and cleaned != word else word
