"""Says that a file's first line was taken for a header."""

import logging

from morphlm.errors import quote
from morphlm.text.files import StrPath

_log = logging.getLogger(__name__)


def note_header(path: StrPath, number: int, line: str) -> None:
    _log.info(f"{path}: took line {number} {quote(line)} for a header")
