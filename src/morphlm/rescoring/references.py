"""Reference translations, matched line for line with a system's sentences."""

import logging
import unicodedata
from collections.abc import Sequence

from morphlm.errors import InputError, MorphlmError
from morphlm.text.files import Paths, StrPath, as_paths, read_lines

References = list[tuple[str, ...]]

_log = logging.getLogger(__name__)


def read_aligned(path: StrPath, sentences: int, source: StrPath, allow_more: bool = False) -> list[str]:
    """A line for each of the sentences of `source`. Blank lines after those are ignored."""
    lines = [line for _, line in read_lines(path)]
    surplus = any(line.strip() for line in lines[sentences:])
    counts = f"has {len(lines)} lines, but {'standard input' if source == '-' else source} has {sentences} sentences"
    if len(lines) < sentences or (surplus and not allow_more):
        raise InputError(path, None, counts)
    if surplus:
        _log.warning(f"{path} {counts}: only the first {sentences} lines are used")
    return lines[:sentences]


def read_references(paths: Paths, hypotheses: Sequence[str], source: StrPath, allow_more: bool = False) -> References:
    """The references of each sentence. `hypotheses` has one for each, from `source`."""
    files = as_paths(paths)
    if not files:
        raise MorphlmError("at least one reference is needed")
    texts = [read_aligned(path, len(hypotheses), source, allow_more) for path in files]
    for path, lines in zip(files, texts, strict=True):
        if not any(line.strip() for line in lines):
            raise InputError(path, None, "has only blank lines")
        if _is_composed(lines) != _is_composed(hypotheses):
            _log.warning(f"only one of {source} and {path} is in Unicode's form NFC, so some equal words may not match")
    return list(zip(*texts, strict=True))


def _is_composed(lines: Sequence[str]) -> bool:
    return all(unicodedata.is_normalized("NFC", line) for line in lines)
