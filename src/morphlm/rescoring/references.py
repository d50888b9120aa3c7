"""References, matched with a system's sentences line for line, or by id."""

import logging
import re
import unicodedata
from collections.abc import Sequence

from morphlm.errors import InputError, MorphlmError, quote
from morphlm.rescoring.ids import by_id, is_number, name_of, require_ids, split_id
from morphlm.text.files import Paths, StrPath, as_paths, read_lines

References = list[tuple[str, ...]]

_ID = re.compile(r"(?=.*\d)[!-~]+")  # ASCII, as a line of Chinese is one word
_COUNT = re.compile(r"\W*(0|[1-9]\d{0,6})([.,:]\d+)*[a-z]{0,2}\W*")  # such as starts a sentence: 3. or (3a) or 3rd

_log = logging.getLogger(__name__)


def read_text(path: StrPath) -> list[str]:
    return [line for _, line in read_lines(path)]


def first_words(lines: Sequence[str]) -> list[str]:
    return [word for line in lines if (word := split_id(line)[0])]


def look_like_ids(words: Sequence[str]) -> bool:
    """Whether the first words of a file's lines are such as sentences never all start with."""
    return len(set(words)) > 1 and all(_ID.fullmatch(word) and not _COUNT.fullmatch(word) for word in words)


def by_line(path: StrPath, lines: list[str], sentences: int, source: StrPath, allow_more: bool = False) -> list[str]:
    """A line for each of the sentences of `source`. Blank lines after those are ignored."""
    surplus = any(line.strip() for line in lines[sentences:])
    counts = f"has {len(lines)} lines, but {name_of(source)} has {sentences} sentences"
    if len(lines) < sentences or (surplus and not allow_more):
        raise InputError(path, None, counts)
    if surplus:
        _log.warning(f"{path} {counts}: only the first {sentences} lines are used")
    return lines[:sentences]


def by_name(
    path: StrPath, lines: list[str], names: Sequence[str], source: StrPath, allow_more: bool = False
) -> list[str]:
    """The text of each name, from `id text` lines in any order."""
    found = by_id(path, enumerate(lines, 1))
    require_ids(path, found, names, source)
    if not allow_more:
        require_ids(source, set(names), found, path)
    elif spare := found.keys() - set(names):
        _log.warning(f"{path} has {len(spare):,} ids that {name_of(source)} lacks, such as {quote(min(spare))}")
    return [found[name][1] for name in names]


def read_references(
    paths: Paths, hypotheses: Sequence[str], source: StrPath, names: Sequence[str] | None
) -> References:
    """The references of each sentence of a list. `hypotheses` has one for each, and `names` their ids if named."""
    texts = []
    for path in as_paths(paths):
        lines = read_text(path)
        if names is None:
            texts.append((path, _for_numbers(path, lines, hypotheses, source)))
        elif _has_ids(lines, names):
            texts.append((path, by_name(path, lines, names, source, allow_more=True)))
        else:
            texts.append((path, by_line(path, lines, len(names), source)))
            _log.warning(f"{path} has none of the ids of {name_of(source)}, so its lines are taken in the list's order")
    return combine(texts, hypotheses, source)


def combine(texts: list[tuple[StrPath, list[str]]], hypotheses: Sequence[str], source: StrPath) -> References:
    """From each file's lines, in the order of the hypotheses, to each sentence's references."""
    if not texts:
        raise MorphlmError("at least one reference is needed")
    for path, lines in texts:
        if not any(line.strip() for line in lines):
            raise InputError(path, None, "has only blank lines")
        if _is_composed(lines) != _is_composed(hypotheses):
            _log.warning(f"only one of {source} and {path} is in Unicode's form NFC, so some equal words may not match")
    return list(zip(*(lines for _, lines in texts), strict=True))


def _has_ids(lines: list[str], names: Sequence[str]) -> bool:
    """The ids may be another set's, or stand elsewhere in the line, as in CSV. Neither must pass for words."""
    words = first_words(lines)
    inside = (word for line in lines[:3] for word in re.split(r'[\s,;|()"]+', line) if not word.isalpha())
    return look_like_ids(words) or not set(names).isdisjoint([*words, *inside])


def _for_numbers(path: StrPath, lines: list[str], hypotheses: Sequence[str], source: StrPath) -> list[str]:
    """By id only if each line starts with a number of its own, as the hypotheses do not, and each sentence has one."""
    words, own = first_words(lines), first_words(hypotheses)
    if len(set(words)) == len(words) > 1 and all(map(is_number, words)) and 2 * sum(map(is_number, own)) < len(own):
        found = {int(id): text for id, text in map(split_id, lines) if id}
        if not (missing := [sentence for sentence, text in enumerate(hypotheses) if text and sentence not in found]):
            _log.info(f"matching the lines of {path} by the numbers that they start with")
            return [found.get(sentence, "") for sentence in range(len(hypotheses))]
        _log.warning(f"the lines of {path} start with numbers, which count as words, as none has the id {missing[0]}")
        return by_line(path, lines, len(hypotheses), source, allow_more=True)
    if look_like_ids(words) and not look_like_ids(first_words(hypotheses)):
        _log.warning(f"the lines of {path} seem to start with ids, which count as words, as {source} has no names")
    return by_line(path, lines, len(hypotheses), source, allow_more=True)


def _is_composed(lines: Sequence[str]) -> bool:
    return all(unicodedata.is_normalized("NFC", line) for line in lines)
