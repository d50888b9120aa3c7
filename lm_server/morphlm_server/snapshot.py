"""One version of a model, loaded from private copies of its files, so that `Pull` sends exactly what is served."""

import hashlib
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

from morphlm.client.backend import RemoteBackend
from morphlm.cores import usable_cores
from morphlm.errors import ModelError, MorphlmError
from morphlm.models import _core, mixture
from morphlm.models.backend import Backend
from morphlm.models.clbl import ClblBackend
from morphlm.models.loading import Loader, is_address
from morphlm.models.open_mixture import mixture_of
from morphlm.text.scratch import scratch_folder
from morphlm_server._fast_path import Answers

Stamp = Callable[[], object]
"""Gives another value once a source has changed."""


@dataclass
class Part:
    """A model that is not a mixture."""

    backend: Backend
    digest: str
    descriptor: int | None = None  # of the copy, which has no name; None for a model on another server


class Snapshot:
    def __init__(self, name: str, parts: list[tuple[Part, float]]) -> None:
        self.name, self.parts = name, parts
        if len(parts) == 1:
            self.backend, digest = parts[0][0].backend, parts[0][0].digest
        else:
            backends, weights = [part.backend for part, _ in parts], [weight for _, weight in parts]
            self.backend = mixture_of([f"component {i + 1}" for i in range(len(parts))], backends, weights)
            digest = hashlib.sha256(repr([(part.digest, weight) for part, weight in parts]).encode()).hexdigest()
        self.version = digest[:16]
        self.listable = self.backend.listable
        self.answers: Answers | None = None
        if isinstance(backend := self.backend, ClblBackend):
            settings = backend.settings
            self.answers = Answers(backend.core, self.version, settings.has_options, settings.revision, usable_cores())

    @cached_property
    def info_json(self) -> str:
        return json.dumps(self.backend.info()) if self.listable else ""


class Snapshots:
    """A file that several models or versions have in common is loaded once."""

    def __init__(self, cache: _core.Cache) -> None:
        self.cache = cache
        self.loaded = weakref.WeakValueDictionary[str, Part]()

    def take(self, name: str, source: str, watch: Callable[[Stamp], None]) -> Snapshot:
        """`watch` is told of each source before it is read, so also of one that then fails."""
        loader = _CopyingLoader(self, watch)
        backends = mixture.flattened(loader.open(source))
        return Snapshot(name, [(loader.parts[backend], weight) for backend, weight in backends])


class _CopyingLoader(Loader):
    def __init__(self, snapshots: Snapshots, watch: Callable[[Stamp], None]) -> None:
        super().__init__(snapshots.cache)
        self._loaded, self._watch = snapshots.loaded, watch
        self.parts: dict[Backend, Part] = {}

    def open(self, name: str, mixed_into: tuple[Path, ...] = ()) -> Backend:
        self._watch(partial(_remote_stamp, name, not mixed_into) if is_address(name) else partial(_file_stamp, name))
        if Path(name).is_fifo():
            raise ModelError(f"{name}: is not a regular file, so a server can neither watch it nor send it")
        return super().open(name, mixed_into)

    def open_served(self, address: str, given: bool) -> Backend:
        backend = RemoteBackend(address, given=given)
        self.parts[backend] = Part(backend, backend.version)
        return backend

    def open_file(self, name: str, head: bytes, rest: BinaryIO) -> Backend:
        with scratch_folder() as folder:
            try:
                copy = shutil.copyfile(name, Path(folder, Path(name).name))
            except OSError as error:
                place = f"{tempfile.gettempdir()}, which TMPDIR can change"
                raise ModelError(f"{name}: cannot be copied to {place}: {error.strerror}") from None
            with copy.open("rb") as contents:
                digest = hashlib.file_digest(contents, "sha256").hexdigest()
                if not (part := self._loaded.get(digest)):
                    try:
                        backend = Loader(self._cache).open(str(copy))
                    except ModelError as error:
                        raise ModelError(str(error).replace(str(copy), name)) from None
                    part = self._loaded[digest] = Part(backend, digest, descriptor := os.dup(contents.fileno()))
                    weakref.finalize(part, os.close, descriptor)
        self.parts[part.backend] = part
        return part.backend


def _file_stamp(path: str) -> object:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _remote_stamp(address: str, given: bool) -> object:
    with suppress(MorphlmError):
        return RemoteBackend(address, given=given).version
    return None
