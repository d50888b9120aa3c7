"""ARPA files. The core checks every one, so warnings and errors are the same whichever engine then scores it."""

import json
import logging
import os
import re
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from morphlm.errors import ModelError
from morphlm.models._backoff import Reader, Table
from morphlm.models.backend import Backend
from morphlm.models.backoff import TableBackend
from morphlm.models.kenlm_api import Config
from morphlm.models.kenlm_backend import KenlmBackend
from morphlm.models.kenlm_file import kenlm_package, load_model
from morphlm.text.files import StrPath, open_input
from morphlm.text.settings import TextSettings

log = logging.getLogger(__name__)

_HEAD_BYTES = 1 << 16  # `\data\` must come within this much of the start, or of the text settings
_SETTINGS_BYTES = 4 << 20
_PIECE_BYTES = 1 << 20

_BOM = b"\xef\xbb\xbf"
_DATA = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\\s*$", re.MULTILINE)
_SETTINGS = "# morphlm text settings: "


def read_head(stream: BinaryIO) -> bytes:
    """Enough of a file for `is_arpa` and `read_settings`."""
    head = stream.read(_HEAD_BYTES)
    if head.removeprefix(_BOM).startswith(_SETTINGS.encode()):
        head += stream.readline(_SETTINGS_BYTES) + stream.read(_HEAD_BYTES)
    return head


def is_arpa(head: bytes) -> bool:
    return _DATA.search(head) is not None


def settings_comment(settings: TextSettings) -> str:
    """A first line for an ARPA file. KenLM and SRILM skip it."""
    return f"{_SETTINGS}{json.dumps(settings.stored())}\n" if settings else ""


def read_settings(path: StrPath, head: bytes) -> TextSettings:
    first = head.removeprefix(_BOM).partition(b"\n")[0]
    if not first.startswith(_SETTINGS.encode()):
        return TextSettings()
    try:
        return TextSettings.from_stored(first[len(_SETTINGS) :])
    except ValueError as error:
        raise ModelError(f"{path}, line 1: {error}") from None


def open_arpa(path: str, head: bytes, rest: BinaryIO, config: Config, plain: bool) -> Backend:
    """KenLM scores a `plain` file (neither compressed nor piped) that it takes as it is. The core scores the rest."""
    settings, pieces = read_settings(path, head), chain([head], _pieces(rest))
    if not (plain and (kenlm := kenlm_package())):
        return _in_core(path, pieces, settings)
    table, warnings = _read(path, pieces, words_only=True)
    words = table.spellings()
    if not warnings and not re.search(rb"[\0\v\f]", words):  # the package cannot be asked about such words
        with suppress(ModelError):
            return _InKenlm(kenlm, load_model(kenlm, path, config), path, settings, words.replace(b"\n", b"\0"))
    with open_input(Path(path)) as again:
        return _in_core(path, _pieces(again), settings)


class _InKenlm(KenlmBackend):
    """KenLM cannot list n-grams. So the file stays open, and the core reads it when they are first wanted."""

    def __init__(self, kenlm: Any, model: Any, path: str, settings: TextSettings, words: bytes) -> None:
        super().__init__(kenlm, model, path, settings, words)
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._as_loaded = self._size_and_time()

    def listed(self) -> Table | None:
        """None if the file has been written over."""
        starts = range(0, self._as_loaded[0], _PIECE_BYTES)
        pieces = (os.pread(self._descriptor, _PIECE_BYTES, start) for start in starts)
        with suppress(ModelError, OSError):
            table = _read(self._path, pieces, words_only=False)[0]
            if self._size_and_time() == self._as_loaded:
                return table
        return None

    def _size_and_time(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


def _in_core(path: str, pieces: Iterable[bytes], settings: TextSettings) -> Backend:
    table, warnings = _read(path, pieces, words_only=False)
    for warning in warnings:
        log.warning(warning)
    return TableBackend(table, settings)


def _pieces(stream: BinaryIO) -> Iterable[bytes]:
    return iter(partial(stream.read, _PIECE_BYTES), b"")


def _read(path: str, pieces: Iterable[bytes], words_only: bool) -> tuple[Table, list[str]]:
    reader = Reader(path, words_only)
    table, warnings = reader.read(pieces), reader.warnings()
    try:
        table.spellings().decode()
    except UnicodeDecodeError as error:
        line = reader.line_of(error.object.count(b"\n", 0, error.start))
        warnings.append(f"{path}, line {line}: is not UTF-8, so no text will match such words. Convert it with iconv.")
    return table, warnings
