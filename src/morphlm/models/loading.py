"""Opens whatever a MODEL argument names. A file's kind is told by its contents, not by its name."""

import os
import stat
import zlib
from pathlib import Path
from typing import BinaryIO

from morphlm.errors import InputError, ModelError
from morphlm.models import _core, arpa
from morphlm.models.backend import Backend
from morphlm.models.clbl import ClblBackend
from morphlm.models.kenlm_api import Config
from morphlm.models.kenlm_backend import open_binary
from morphlm.models.open_mixture import mixture_of
from morphlm.text.files import KENLM_MAGIC, MODEL_MAGIC, StrPath, file_status, open_input
from morphlm.text.mixture_file import is_mixture, read_mixture

_BLOCKS, _BLOCK_BYTES = 64, 1 << 16  # that a fingerprint covers
_TRIES = 3


def is_address(model: str) -> bool:
    return model.startswith(("grpc://", "grpcs://", "grpc+unix://"))


def portable_name(model: StrPath) -> str:
    """A name that means the same model in another process, whatever its working directory."""
    name = os.fspath(model)
    return name if is_address(name) else os.path.normpath(Path(name).absolute())


def open_backend(
    model: StrPath,
    cache: _core.Cache | None = None,
    normalise: bool = True,
    config: Config | None = None,
    *,
    follow: bool = False,
) -> Backend:
    """Raises ModelError. Neural models keep their normalisers in `cache`, or in a new one.

    A served model answers from its present version, or fails once that is gone. With `follow` it moves on to the next.
    """
    loader = Loader(cache, normalise, config, follow)
    backend = loader.open(os.fspath(model))
    backend.fingerprint = " ".join(loader.fingerprints)
    return backend


class Loader:
    """The server extends it, to watch each source and to work from copies."""

    def __init__(
        self, cache: _core.Cache | None, normalise: bool = True, config: Config | None = None, follow: bool = False
    ) -> None:
        self._cache, self._normalise, self._config, self._follow = cache, normalise, config or Config(), follow
        self.fingerprints: list[str] = []  # of all that was opened, but for served models that are followed

    def open(self, name: str, mixed_into: tuple[Path, ...] = ()) -> Backend:
        """Called for a model, and then for each of its components."""
        if is_address(name):
            return self.open_served(name, given=not mixed_into)
        if "://" in name:
            raise ModelError(f"{name}: a server's address starts with grpc://, grpcs:// or grpc+unix://")
        for _ in range(_TRIES):  # a file is opened several times, and all must find the same one
            _check_readable(name)
            stamp, earlier = _stamp(name), len(self.fingerprints)
            backend = self._open_local(name, mixed_into)
            self.fingerprints.append(_fingerprint(name))
            if _stamp(name) == stamp:
                return backend
            del backend, self.fingerprints[earlier:]
        raise ModelError(f"{name}: changed while it was being read. Try again.")

    def _open_local(self, name: str, mixed_into: tuple[Path, ...]) -> Backend:
        try:
            with open_input(Path(name)) as stream:
                if not (head := arpa.read_head(stream)):
                    raise ModelError(f"{name}: is empty")
                if _is_neural(head) or head.startswith(KENLM_MAGIC) or arpa.is_arpa(head):
                    return self.open_file(name, head, stream)
            if is_mixture(head):
                return self._open_mixture(name, mixed_into)
        except InputError as error:
            raise ModelError(str(error)) from None
        if b"\\data\\\r" in head:
            raise ModelError(f"{name}: ends its lines with CR alone. Save it with LF or CRLF line ends.")
        raise ModelError(f"{name}: is not a model. Expected a .mlm, ARPA, KenLM binary or .mix file.")

    def open_served(self, address: str, given: bool) -> Backend:
        """`given` is false for an address that only a file names."""
        from morphlm.client.backend import RemoteBackend

        if not self._normalise:
            raise ModelError(f"{address}: a server always normalises. Use a local copy, from `morphlm pull`.")
        backend = RemoteBackend(address, given=given, follow=self._follow)
        if not self._follow:
            self.fingerprints.append(backend.version)
        return backend

    def open_file(self, name: str, head: bytes, rest: BinaryIO) -> Backend:
        """A model that is not a mixture. `head` and `rest` are its contents, decompressed."""
        if not (_is_neural(head) or head.startswith(KENLM_MAGIC)):
            return arpa.open_arpa(name, head, rest, self._config, _is_stored_as(name, head))
        _refuse_pipe(name)
        if not _is_stored_as(name, head):
            raise ModelError(f"{name}: is compressed, and a binary model is loaded as it is. Decompress it first.")
        if _is_neural(head):
            return ClblBackend(name, self._cache, self._normalise)
        return open_binary(name, self._config)

    def _open_mixture(self, name: str, mixed_into: tuple[Path, ...]) -> Backend:
        _refuse_pipe(name)
        if (path := Path(name).resolve()) in mixed_into:
            raise ModelError(f"{name}: is a component of itself")
        names, weights = read_mixture(name)
        return mixture_of(names, [self.open(each, (*mixed_into, path)) for each in names], weights)


def _is_neural(head: bytes) -> bool:
    return MODEL_MAGIC.startswith(head[: len(MODEL_MAGIC)])


def _check_readable(path: str) -> None:
    try:
        mode = Path(path).stat().st_mode
    except (OSError, ValueError) as error:  # the second for a NUL in the name
        raise ModelError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        raise ModelError(f"{path}: is not a regular file")


def _stamp(path: str) -> tuple[int, int, int] | None:
    """Changes when a regular file is written to or replaced."""
    status = file_status(path)
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def _fingerprint(path: str) -> str:
    """Of a file's size, and of evenly spread blocks that cover a small one. A .mlm file starts with its checksums."""
    if not (status := file_status(path)):
        return "pipe"
    checksum = 0
    with Path(path).open("rb") as file:
        for offset in range(0, status.st_size, max(status.st_size // _BLOCKS, _BLOCK_BYTES)):
            checksum = zlib.crc32(os.pread(file.fileno(), _BLOCK_BYTES, offset), checksum)
    return f"{status.st_size}:{checksum:08x}"


def _refuse_pipe(path: str) -> None:
    if not Path(path).is_file():
        raise ModelError(f"{path}: is not a regular file, and only an ARPA model can come from a pipe")


def _is_stored_as(path: str, head: bytes) -> bool:
    """Whether it can be read again, and without decompression."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as raw:
        return raw.read(len(head)) == head
