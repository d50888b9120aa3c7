"""Tells the header of a list of words from its first entry."""

import logging

from morphlm.engine._terms import names_columns as names_columns
from morphlm.errors import quote
from morphlm.text.files import StrPath

_log = logging.getLogger(__name__)


def note_header(path: StrPath, number: int, line: str) -> None:
    _log.info(f"{path}: took line {number} {quote(line)} for a header")
