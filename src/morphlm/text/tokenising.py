"""Moses's tokeniser, and what it takes to make it keep words whole in every script."""

import unicodedata
from functools import cache, lru_cache
from typing import Any

from morphlm.text.sentences import UNKNOWN

# Inside a word, though no letters: the non-joiner, joiner, soft hyphen, word joiner and Mongolian vowel separator.
_JOINERS = "\u200c\u200d\u00ad\u2060\u180e"
# What Moses takes for a small letter, a letter of no case and a symbol. They stand for what it would cut up.
_SMALL, _CASELESS, _SYMBOL = _STAND_INS = "\u02ac\u01c3\ue000"


def by_moses(sentence: str, language: str) -> str:
    """The first revision. It cuts at every letter or mark that is missing from Moses's tables."""
    split = _moses(language).tokenize
    return f" {UNKNOWN} ".join(split(part, escape=False, return_str=True) for part in sentence.split(UNKNOWN))


def tokenise(sentence: str, language: str) -> str:
    """Moses's rules, but a mark or joiner stays with its character, and a letter of any script but Han in its word."""
    if not is_broken_by_moses(sentence, language):
        return by_moses(sentence, language)
    hidden = []

    def hide(match: Any) -> str:
        cluster: str = match[0]
        if not is_broken_by_moses(cluster, language):
            return cluster
        hidden.append(cluster)
        if _is_in_words(cluster[0]) or _is_kept_by_moses(cluster[0], language):
            return _SMALL if cluster[0].islower() else _CASELESS
        return _SYMBOL

    cut, clusters = by_moses(_pattern("cluster").sub(hide, sentence), language), iter(hidden)
    return str(_pattern("stand-in").sub(lambda _: next(clusters), cut))


def is_broken_by_moses(text: str, language: str) -> bool:
    """False only if the two revisions cut `text` alike."""
    return not text.isascii() and any(_needs_hiding(character, language) for character in set(text))


@lru_cache(1 << 16)
def _needs_hiding(character: str, language: str) -> bool:
    if character in _STAND_INS or _pattern("emoji part").match(character):
        return True
    return _is_in_words(character) and not _is_kept_by_moses(character, language)


def _is_in_words(character: str) -> bool:
    """Moses makes a token of each Han character, unless the language is Chinese or Japanese. That is of use."""
    kind = unicodedata.category(character)
    return character in _JOINERS or kind[0] == "M" or (kind[0] == "L" and not _pattern("Han").match(character))


@lru_cache(1 << 16)
def _is_kept_by_moses(character: str, language: str) -> bool:
    return character not in "-.`" and " " not in by_moses(f"a{character}a", language)


@cache
def _pattern(name: str) -> Any:
    import regex

    emoji_part = r"\p{Emoji_Modifier}\U000e0020-\U000e007f"  # skin tones, and the tags of flags
    tail = rf"\u200d\p{{Extended_Pictographic}}|[\p{{M}}{_JOINERS}{emoji_part}]"
    sources = {
        "cluster": rf"(?:\p{{Regional_Indicator}}{{2}}|[^\s\0-\x1f])(?:{tail})*",
        "emoji part": rf"[\p{{Regional_Indicator}}{emoji_part}]",
        "stand-in": f"[{_STAND_INS}]",
        "Han": r"\p{Han}",
    }
    return regex.compile(sources[name])


@cache
def _moses(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)
