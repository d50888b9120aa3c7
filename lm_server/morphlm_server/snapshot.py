"""One version of a model, loaded from private copies of its files, so that `Pull` sends exactly what is served."""

import hashlib
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from morphlm.client.backend import RemoteBackend
from morphlm.engine._language_model import Cache, LanguageModel
from morphlm.errors import ModelError, MorphlmError
from morphlm.models.backend import Backend
from morphlm.models.loading import Loader, is_address, open_backend
from morphlm.models.mixture import flattened, mixture_of
from morphlm.text.scratch import scratch_folder

Stamps = dict[tuple[str, bool], object]
"""What `stamp_of` gave for each file or address of a model, by its arguments."""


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

    @cached_property
    def info_json(self) -> str:
        return json.dumps(self.backend.info()) if self.backend.listable else ""


def _key(backend: Backend) -> object:
    """The same for a backend and for the one that a mixture gives back for it."""
    return backend.fingerprint if backend.is_in_core else backend


class SnapshotLoader(Loader):
    """For one loading. It takes from `loaded`, by digest, any file that another model or version has too."""

    def __init__(self, cache: Cache, loaded: MutableMapping[str, Part]) -> None:
        super().__init__(cache)
        self._loaded = loaded
        self._parts: dict[object, Part] = {}
        self.stamps: Stamps = {}  # each from before its source was read, so also of one that then failed

    def snapshot(self, name: str, source: str) -> Snapshot:
        return Snapshot(name, [(self._parts[_key(part)], share) for part, share in flattened(self.open(source))])

    def notice(self, name: bytes, is_component: int) -> None:
        source, given = os.fsdecode(name), not is_component
        self.stamps.setdefault((source, given), stamp_of(source, given))
        if not is_address(source) and Path(source).is_fifo():
            raise ModelError(f"{source}: is not a regular file, so a server can neither watch it nor send it")

    def provide(self, name: str, kind: str, is_component: bool) -> LanguageModel | None:
        if kind == "mixture":
            return None
        if kind == "address":
            served = RemoteBackend(name, given=not is_component)
            part = Part(served, served.version)
        else:
            part = self._copy_of(name)
        self._parts[_key(part.backend)] = part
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
                    part = Part(backend, digest, descriptor)
                    self._loaded[digest] = part
                    weakref.finalize(part, os.close, descriptor)
        return part


def stamp_of(source: str, given: bool) -> object:
    """Gives another value once a file or a served model has changed. `Connection` has `given`."""
    with suppress(OSError, MorphlmError):
        if is_address(source):
            return RemoteBackend(source, given=given).version
        status = Path(source).stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
