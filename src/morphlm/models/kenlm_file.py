"""Opens files with the `kenlm` package, which may be missing, and does for binary ones what that package does not."""

import mmap
import os
import re
import struct
import sys
import threading
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from morphlm.errors import ModelError
from morphlm.models._backoff import Guard
from morphlm.models.kenlm_api import Config, LoadMethod

_HEADER = struct.Struct("=100x?7xQ")  # whether the file has its words, and its count of 1-grams
_MAPS = Path("/proc/self/maps")
_loading = threading.Lock()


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


def load_model(kenlm: Any, path: str, config: Config) -> Any:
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


def load_binary(kenlm: Any, path: str, config: Config) -> tuple[Any, bytes | None, list[Guard]]:
    """The model, its words if the file has them, and what keeps it whole should the file be written over."""
    with _loading, Path(path).open("rb") as file:
        before = _mappings_of(file)
        model = load_model(kenlm, path, config)
        or_copy = config.load_method != LoadMethod.LAZY  # which is for models that may not fit in memory
        guards = [Guard(model, path, file.fileno(), *pages, or_copy) for pages in _mappings_of(file) - before]
        return model, _words_of(file), guards


def _mappings_of(file: BinaryIO) -> set[tuple[int, int]]:
    """The address and size of each. Outside Linux there are none, as KenLM reads its files there unless told not to."""
    status, found = os.fstat(file.fileno()), set()
    for line in _MAPS.read_bytes().split(b"\n")[:-1] if _MAPS.exists() else []:
        span, access, offset, _, inode, *name = line.split(maxsplit=5)
        if (access, int(offset, 16), int(inode)) == (b"r--s", 0, status.st_ino) and name == [_name_of(file)]:
            start, stop = (int(address, 16) for address in span.split(b"-"))
            found.add((start, min(stop - start, status.st_size)))
    return found


def _name_of(file: BinaryIO) -> bytes:
    return os.fsencode(Path(f"/proc/self/fd/{file.fileno()}").readlink())


def _words_of(file: BinaryIO) -> bytes | None:
    """They come last, each with a NUL after it, and <unk> first."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        listed, count = _HEADER.unpack_from(contents)
        if not listed:
            return None
        start = contents.rfind(b"<unk>\0")
        while contents[start:].count(0) < count and (earlier := contents.rfind(b"<unk>\0", 0, start)) >= 0:
            start = earlier  # a later word merely ended in <unk>
        return contents[start:-1]
