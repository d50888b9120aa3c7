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

from morphlm.client.backend import RemoteBackend
from morphlm.cores import usable_cores
from morphlm.engine._language_model import Cache, LanguageModel
from morphlm.errors import ModelError, MorphlmError
from morphlm.models.backend import Backend
from morphlm.models.loading import Loader, is_address, open_backend
from morphlm.models.mixture import flattened, mixture_of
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
        self.answers = None
        if self.backend.is_in_core:
            self.answers = Answers(self.backend.language_model, self.version, usable_cores())

    @cached_property
    def info_json(self) -> str:
        return json.dumps(self.backend.info()) if self.listable else ""


class Snapshots:
    """A file that several models or versions have in common is loaded once."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.loaded = weakref.WeakValueDictionary[str, Part]()

    def take(self, name: str, source: str, watch: Callable[[Stamp], None]) -> Snapshot:
        """`watch` is told of each source before it is read, so also of one that then fails."""
        loader = _CopyingLoader(self, watch)
        return Snapshot(name, [(loader.parts[_key(part)], share) for part, share in flattened(loader.open(source))])


def _key(backend: Backend) -> object:
    """The same for a backend and for the one that a mixture gives back for it."""
    return backend.fingerprint if backend.is_in_core else backend


class _CopyingLoader(Loader):
    def __init__(self, snapshots: Snapshots, watch: Callable[[Stamp], None]) -> None:
        super().__init__(snapshots.cache)
        self._loaded, self._watch = snapshots.loaded, watch
        self.parts: dict[object, Part] = {}

    def notice(self, name: bytes, is_component: int) -> None:
        source = os.fsdecode(name)
        if is_address(source):
            self._watch(partial(_remote_stamp, source, not is_component))
            return
        self._watch(partial(_file_stamp, source))
        if Path(source).is_fifo():
            raise ModelError(f"{source}: is not a regular file, so a server can neither watch it nor send it")

    def provide(self, name: str, kind: str, is_component: bool) -> LanguageModel | None:
        if kind == "mixture":
            return None
        if kind == "address":
            served = RemoteBackend(name, given=not is_component)
            part = Part(served, served.version)
        else:
            part = self._copy_of(name)
        self.parts[_key(part.backend)] = part
        return part.backend.language_model

    def _copy_of(self, name: str) -> Part:
        with scratch_folder() as folder:
            try:
                copy = shutil.copyfile(name, Path(folder, Path(name).name))
            except OSError as error:
                place = f"{tempfile.gettempdir()}, which TMPDIR can change"
                raise ModelError(f"{name}: cannot be copied to {place}: {error.strerror}") from None
            with copy.open("rb") as contents:
                digest = hashlib.file_digest(contents, "sha256").hexdigest()
                part = self._loaded.get(digest)
                if part is None:
                    try:
                        backend = open_backend(copy, self._cache)
                    except ModelError as error:
                        raise ModelError(str(error).replace(str(copy), name)) from None
                    descriptor = os.dup(contents.fileno())
                    part = self._loaded[digest] = Part(backend, digest, descriptor)
                    weakref.finalize(part, os.close, descriptor)
        return part


def _file_stamp(path: str) -> object:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _remote_stamp(address: str, given: bool) -> object:
    with suppress(MorphlmError):
        return RemoteBackend(address, given=given).version
    return None
