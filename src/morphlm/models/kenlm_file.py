"""Opens files with the `kenlm` package, which may be missing, and does what that package does not."""

import os
import re
import struct
import sys
import zlib
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from morphlm.errors import ModelError
from morphlm.models.kenlm_api import Config, LoadMethod

_HEADER = struct.Struct("=100x?7xQ")  # whether the file has its words, and its count of 1-grams
_BLOCKS, _BLOCK_BYTES = 64, 1 << 16  # that a fingerprint covers
_BYTES_A_WORD = 16  # a first guess


def kenlm_package() -> Any:
    """None if it is not installed. A program may have put morphlm in its place, for a library that imports it."""
    try:
        package = import_module("kenlm")
        if package.Model.__module__ != "kenlm":
            del sys.modules["kenlm"]
            try:
                real = import_module("kenlm")
            finally:
                sys.modules["kenlm"] = package
            package = real
        return package if package.Model.__module__ == "kenlm" else None
    except (ImportError, AttributeError):  # the second for a folder of that name, such as KenLM's source
        return None


def _load_model(kenlm: Any, path: str, config: Config) -> Any:
    """Raises ModelError, with KenLM's complaint less its C++ source."""
    options = kenlm.Config()
    for name, value in asdict(config).items():
        setattr(options, name, value)
    try:
        return kenlm.Model(os.fsencode(path), options)
    except UnicodeDecodeError as error:  # the complaint quotes bytes of the file
        complaint = error.object.decode(errors="replace")
    except OSError as error:
        complaint = str(error.__cause__ or error)
    reason = re.sub(r"(?s)^.*? threw [\w:]+(?: because `.*?')?\.\s", "", complaint)
    reason = "it is cut short" if "End of file" in reason else " ".join(reason.split())
    raise ModelError(f"{path}: KenLM cannot load it: {reason[:300]}")


def load_binary(kenlm: Any, path: str, config: Config) -> tuple[Any, bytes | None]:
    """The model, and its words if the file has them. As with a .mlm file, only MORPHLM_MAP=1 lets it be mapped."""
    if os.environ.get("MORPHLM_MAP") != "1":
        config = replace(config, load_method=LoadMethod.READ)
    model = _load_model(kenlm, path, config)
    with Path(path).open("rb") as file:
        return model, _words_of(file)


def sampled_checksum(path: str) -> int:
    """A checksum of evenly spread blocks that cover a small file."""
    size, checksum = Path(path).stat().st_size, 0
    with Path(path).open("rb") as file:
        for offset in range(0, size, max(size // _BLOCKS, _BLOCK_BYTES)):
            checksum = zlib.crc32(os.pread(file.fileno(), _BLOCK_BYTES, offset), checksum)
    return checksum


def _words_of(file: BinaryIO) -> bytes | None:
    """They come last, each with a NUL after it, and <unk> first."""
    listed, count = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
    if not listed:
        return None
    size, length = file.seek(0, os.SEEK_END), _BYTES_A_WORD * (count + 1)
    while True:
        file.seek(max(size - length, 0))
        tail = file.read()
        start = tail.rfind(b"<unk>\0")
        while start >= 0 and tail.count(0, start) < count:  # a later word merely ended in <unk>
            start = tail.rfind(b"<unk>\0", 0, start)
        if start >= 0:
            return tail[start:-1]
        if length >= size:
            return None
        length *= 2
