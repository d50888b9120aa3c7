"""What `--units auto` cuts a training text into."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from morphlm.text.detection.unspaced_scripts import is_unspaced
from morphlm.text.files import STDIN, StrPath
from morphlm.text.line_layout import Layout
from morphlm.text.line_parts import read_line_parts
from morphlm.text.sentences import split_words
from morphlm.text.settings import TextSettings, text_settings

log = logging.getLogger(__name__)

_SAMPLE = 20_000  # characters


def choose_units(
    units: StrPath, paths: Sequence[StrPath], layout: Layout, tokenize: bool | str, language: str | None
) -> StrPath:
    """`units`, or for "auto": characters if no file has spaces between its words, and otherwise words."""
    if units != "auto":
        return units
    if not paths:
        return "words"
    cutting = text_settings(tokenize, False, False, language=language)
    for path in paths:
        if not (_can_be_read_twice(path) and lacks_spaces(read_line_parts(path, layout, whole_words=False), cutting)):
            return "words"
    log.info("the text has no spaces between its words, so it is cut as by --units characters")
    return "characters"


def lacks_spaces(parts: Iterable[tuple[str, bool]], settings: TextSettings) -> bool:
    """Judges by the first of the `parts` of lines."""
    sample, left = Counter[str](), _SAMPLE
    for text, _ in parts:
        sample.update(split_words(settings.apply(text[:left])))
        left -= len(text)
        if left <= 0:
            break
    return is_unspaced(sample)


def _can_be_read_twice(path: StrPath) -> bool:
    return path != STDIN and Path(path).is_file() and not str(path).startswith(("/dev/std", "/dev/fd/"))
