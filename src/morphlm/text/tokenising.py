"""Moses's tokeniser, and what it takes to make it keep words whole in every script."""

import re
import unicodedata
from copy import copy
from functools import cache, lru_cache
from typing import Any

import regex
from sacremoses import MosesTokenizer

from morphlm.text.sentences import UNKNOWN

# Inside a word, though no letters: the non-joiner, joiner, soft hyphen, word joiner and Mongolian vowel separator.
_JOINERS = "\u200c\u200d\u00ad\u2060\u180e"
# What Moses takes for a small letter, a letter of no case and a symbol. They stand for what it would cut up.
_SMALL, _CASELESS, _SYMBOL = _STAND_INS = "\u02ac\u01c3\ue000"
_APOSTROPHE = "\u02bc"  # a letter, which stands for an apostrophe that is to stay in its word
# The languages that write an ordinal as a number with a full stop.
_ORDINAL_STOPS = {"bs", "cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nb", "no", "pl", "sk", "sl", "sr", "tr"}

_FOREIGN = r"\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}\p{Hebrew}"  # in other scripts, ' is a quotation mark
_LETTERS = rf"\p{{Latin}}{_FOREIGN}"
_INNER_APOSTROPHE = regex.compile(rf"(?<=[{_LETTERS}\p{{Inherited}}0-9])'(?=[{_LETTERS}])|{_APOSTROPHE}")
_FOREIGN_APOSTROPHE = regex.compile(rf"(?<=[{_FOREIGN}])'(?=[{_LETTERS}])|{_APOSTROPHE}")
_CUT_SUFFIX = regex.compile(r"(?i)(?<=\w) '(?=(?:s|t|d|m|re|ve|ll)(?![\w']))")
_CUT_PREFIX = regex.compile(r"(?i)' (?<=(?:\b[cdjlmnst]|qu|ll|\bun|quest|aujourd)' )(?=\p{L})")
_CLITICS = {"en": _CUT_SUFFIX, "fr": _CUT_PREFIX, "it": _CUT_PREFIX}  # the languages in which Moses cuts there

_MODIFIERS = r"\p{Emoji_Modifier}\U000e0020-\U000e007f"  # skin tones, and the tags of flags
_TAIL = rf"\u200d\p{{Extended_Pictographic}}|[\p{{M}}{_JOINERS}{_MODIFIERS}]"
_CLUSTER = regex.compile(rf"(?:\p{{Regional_Indicator}}{{2}}|[^\s\0-\x1f])(?:{_TAIL})*")
_EMOJI_PART = regex.compile(rf"[\p{{Regional_Indicator}}{_MODIFIERS}]")
_STAND_IN = regex.compile(f"[{_STAND_INS}]")
_HAN = regex.compile(r"\p{Han}")
_LAST_WORD = regex.compile(r"(?r)(?<!\S)([^\s.]+)\.\s*")  # matched backward, from the end

_moses = cache(MosesTokenizer)


def tokenise(sentence: str, language: str, is_lowered: bool) -> str:
    """`in_any_script`, but an apostrophe stays inside its word, except where the language marks a clitic so.

    If the sentence `is_lowered`, a word keeps its full stop only if it is an abbreviation or an ordinal.
    """
    if "'" not in sentence:
        return in_any_script(sentence, language, is_lowered)
    if language in _CLITICS:  # so that tokenising twice changes nothing
        sentence = _CLITICS[language].sub("'", sentence)
    inner = _FOREIGN_APOSTROPHE if language in _CLITICS else _INNER_APOSTROPHE
    hidden = iter(inner.findall(sentence))
    cut = in_any_script(inner.sub(_APOSTROPHE, sentence), language, is_lowered)
    return re.sub(_APOSTROPHE, lambda _: next(hidden), cut)


def by_moses(sentence: str, language: str, is_lowered: bool = False) -> str:
    """The first revision. It cuts at every letter or mark that is missing from Moses's tables."""
    if is_lowered:
        sentence = _with_last_stop_cut(sentence, language)
    split = (_uncased_moses if is_lowered else _moses)(language).tokenize
    return f" {UNKNOWN} ".join(split(part, escape=False, return_str=True) for part in sentence.split(UNKNOWN))


def _with_last_stop_cut(sentence: str, language: str) -> str:
    """At the end, `gen.` or `i.` is no title or initial. Only what Moses lists in lower case is an abbreviation."""
    last = _LAST_WORD.match(sentence)
    if not last or last[1] in _moses(language).NONBREAKING_PREFIXES:
        return sentence
    return f"{sentence[: last.end(1)]} ."


def in_any_script(sentence: str, language: str, is_lowered: bool = False) -> str:
    """The second revision: a mark or joiner stays with its character, and a letter other than Han in its word."""
    if not _is_broken_by_moses(sentence, language):
        return by_moses(sentence, language, is_lowered)
    hidden = []

    def hide(match: Any) -> str:
        cluster: str = match[0]
        if not _is_broken_by_moses(cluster, language):
            return cluster
        hidden.append(cluster)
        if _is_in_words(cluster[0]) or _is_kept_by_moses(cluster[0], language):
            return _SMALL if cluster[0].islower() else _CASELESS
        return _SYMBOL

    cut = by_moses(_CLUSTER.sub(hide, sentence), language, is_lowered)
    clusters = iter(hidden)
    return str(_STAND_IN.sub(lambda _: next(clusters), cut))


def _is_broken_by_moses(text: str, language: str) -> bool:
    """False only if the first two revisions cut `text` alike."""
    return not text.isascii() and any(_needs_hiding(character, language) for character in set(text))


@lru_cache(1 << 16)
def _needs_hiding(character: str, language: str) -> bool:
    if character in _STAND_INS or _EMOJI_PART.match(character):
        return True
    return _is_in_words(character) and not _is_kept_by_moses(character, language)


def _is_in_words(character: str) -> bool:
    """Moses makes a token of each Han character, unless the language is Chinese or Japanese. That is of use."""
    kind = unicodedata.category(character)
    return character in _JOINERS or kind[0] == "M" or (kind[0] == "L" and not _HAN.match(character))


@lru_cache(1 << 16)
def _is_kept_by_moses(character: str, language: str) -> bool:
    return character not in "-.`" and " " not in by_moses(f"a{character}a", language)


@cache
def _uncased_moses(language: str) -> Any:
    """Moses keeps a full stop on its word if the next word is in lower case, which then tells nothing."""
    moses = copy(_moses(language))
    moses.islower = lambda _: False
    moses.NONBREAKING_PREFIXES = {prefix.lower() for prefix in moses.NONBREAKING_PREFIXES}
    if language in _ORDINAL_STOPS:
        moses.NONBREAKING_PREFIXES.update(map(str, range(1, 100)))
    moses.NUMERIC_ONLY_PREFIXES = {prefix.lower() for prefix in moses.NUMERIC_ONLY_PREFIXES}
    return moses
