"""What `--units auto` cuts a training text into."""

import logging
from collections import Counter
from collections.abc import Sequence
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
    cutting = text_settings(tokenize, False, False, language=language)
    if not (paths and all(_lacks_spaces(path, layout, cutting) for path in paths)):
        return "words"
    log.info("the text has no spaces between its words, so it is cut as by --units characters")
    return "characters"


def _lacks_spaces(path: StrPath, layout: Layout, cutting: TextSettings) -> bool:
    """False for a pipe, which can be read only once."""
    if path == STDIN or not Path(path).is_file() or str(path).startswith(("/dev/std", "/dev/fd/")):
        return False
    sample, left = Counter[str](), _SAMPLE
    for text, _ in read_line_parts(path, layout, whole_words=False):
        sample.update(split_words(cutting.apply(text[:left])))
        if (left := left - len(text)) <= 0:
            break
    return is_unspaced(sample)
