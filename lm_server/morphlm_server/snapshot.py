"""One version of a model, loaded from private copies of its files.

Model files are mapped, so a `cp` over the original would change or crash a model in use. A copy also lets `Pull`
send exactly what is being served.
"""

import hashlib
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from morphlm.errors import ModelError, MorphlmError
from morphlm.models import _core, mixture
from morphlm.models.backend import Backend
from morphlm.models.loading import open_backend
from morphlm.models.remote.backend import RemoteBackend
from morphlm.text.files import open_input

Stamp = Callable[[], object]
"""Gives another value once a source has changed."""


@dataclass
class Part:
    """A model that is not a mixture."""

    backend: Backend
    digest: str
    descriptor: int | None = None  # of the copy, which has no name; None for a model on another server
    listable: bool = True


class Snapshot:
    def __init__(self, name: str, parts: list[tuple[Part, float]]) -> None:
        self.name, self.parts = name, parts
        if len(parts) == 1:
            self.backend, digest = parts[0][0].backend, parts[0][0].digest
        else:
            backends, weights = [part.backend for part, _ in parts], [weight for _, weight in parts]
            self.backend = mixture.MixtureBackend([f"component {i + 1}" for i in range(len(parts))], backends, weights)
            digest = hashlib.sha256(repr([(part.digest, weight) for part, weight in parts]).encode()).hexdigest()
        self.version = digest[:16]
        self.listable = all(part.listable for part, _ in parts)

    @cached_property
    def info_json(self) -> str:
        return json.dumps(self.backend.info()) if self.listable else ""


class Loader:
    """A file that several models or versions have in common is loaded once."""

    def __init__(self, cache: _core.Cache) -> None:
        self._cache = cache
        self._loaded = weakref.WeakValueDictionary[str, Part]()

    def load(self, name: str, source: str, watch: Callable[[Stamp], None]) -> Snapshot:
        """`watch` is told of each source before it is read, so also of one that then fails."""
        parts = list(self._parts(source, 1.0, watch, ()))
        try:
            return Snapshot(name, parts)
        except ModelError as error:
            raise ModelError(f"{source}: {error}") from None

    def _parts(
        self, source: str, weight: float, watch: Callable[[Stamp], None], within: tuple[Path, ...]
    ) -> Iterator[tuple[Part, float]]:
        if "://" in source:
            yield self._remote(source, watch), weight
            return
        watch(lambda: _file_stamp(source))
        if not Path(source).is_file():
            open_backend(source)  # raises, and says why
        if not _is_mixture(source):
            yield self._copied(source), weight
            return
        if (path := Path(source).resolve()) in within:
            raise ModelError(f"{source}: is a component of itself")
        components, weights = mixture.read_mixture(source)
        for component, share in zip(components, weights, strict=True):
            yield from self._parts(component, weight * share / sum(weights), watch, (*within, path))

    def _remote(self, address: str, watch: Callable[[Stamp], None]) -> Part:
        watch(lambda: _remote_stamp(address))
        backend = open_backend(address)
        assert isinstance(backend, RemoteBackend)
        backend.pinned = True
        return Part(backend, backend.version)

    def _copied(self, source: str) -> Part:
        with tempfile.NamedTemporaryFile(prefix="morphlm-", suffix=f"-{Path(source).name[-50:]}") as copy:
            try:
                shutil.copyfile(source, copy.name)
            except OSError as error:
                place = f"{tempfile.gettempdir()}, which TMPDIR can change"
                raise ModelError(f"{source}: cannot be copied to {place}: {error.strerror}") from None
            with Path(copy.name).open("rb") as contents:
                digest = hashlib.file_digest(contents, "sha256").hexdigest()
            if part := self._loaded.get(digest):
                return part
            try:
                backend = open_backend(copy.name, self._cache)
            except ModelError as error:
                raise ModelError(str(error).replace(copy.name, source)) from None
            part = self._loaded[digest] = Part(backend, digest, descriptor := os.dup(copy.fileno()), listable=False)
            weakref.finalize(part, os.close, descriptor)
            with suppress(ModelError):  # KenLM's words are read from the file, so now, while the copy has a name
                part.listable = bool(backend.vocabulary)
            return part


def _is_mixture(path: str) -> bool:
    with open_input(path) as stream:
        head = stream.read(1 << 16)
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and mixture.FORMAT.encode() in head


def _file_stamp(path: str) -> object:
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _remote_stamp(address: str) -> object:
    with suppress(MorphlmError):
        return RemoteBackend(address).version
    return None
