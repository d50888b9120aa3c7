"""Tells the header of a list of words from its first entry."""

import logging
import re
from collections.abc import Sequence

from morphlm.errors import quote
from morphlm.text.files import StrPath

_COLUMNS = """
    word words token term entry lemma source src target tgt trg translation lang language from to class cluster
    category id label bits path count frequency freq segmentation morphs morphemes analysis
"""
_LANGUAGES = """
    arabic ar bulgarian bg chinese zh croatian hr czech cs danish da dutch nl english en estonian et finnish fi
    french fr german de greek el hebrew he hindi hi hungarian hu indonesian italian it japanese ja korean ko
    norwegian no persian fa polish pl portuguese pt romanian ro russian ru slovak sk spanish es swedish sv thai th
    turkish tr ukrainian uk vietnamese vi čeština deutsch español français italiano polski português русский
"""
_LABELS = frozenset(f"{_COLUMNS} {_LANGUAGES}".split())

_log = logging.getLogger(__name__)


def names_columns(fields: Sequence[str]) -> bool:
    """Whether the fields differ, and each is a usual name for a column, such as `word`, `src_lang` or `English`."""
    parts = [re.findall(r"[^\W\d_]+", field.lower()) for field in fields]
    return len(set(fields)) == len(fields) > 1 and all(part and _LABELS.issuperset(part) for part in parts)


def note_header(path: StrPath, number: int, line: str) -> None:
    _log.info(f"{path}: took line {number} {quote(line)} for a header")
