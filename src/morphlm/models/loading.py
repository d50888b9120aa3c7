"""Opens whatever a MODEL argument names. A file's kind is told by its contents, not by its name."""

import os
import stat
from pathlib import Path

from morphlm.errors import InputError, ModelError
from morphlm.models import _core, arpa, mixture
from morphlm.models.backend import Backend
from morphlm.models.clbl import ClblBackend
from morphlm.models.kenlm_api import Config
from morphlm.text.files import KENLM_MAGIC, MODEL_MAGIC, StrPath, open_input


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
    _mixed_into: tuple[Path, ...] = (),
) -> Backend:
    """Raises ModelError. Neural models keep their normalisers in `cache`, or in a new one."""
    name = os.fspath(model)
    if is_address(name):
        from morphlm.models.remote.backend import RemoteBackend

        if not normalise:
            raise ModelError(f"{name}: a server always normalises. Use a local copy, from `morphlm pull`.")
        return RemoteBackend(name)
    if "://" in name:
        raise ModelError(f"{name}: a server's address starts with grpc://, grpcs:// or grpc+unix://")
    try:
        head = _head(name)
        if MODEL_MAGIC.startswith(head[: len(MODEL_MAGIC)]):
            return ClblBackend(name, cache, normalise)
        if head.startswith(KENLM_MAGIC) or arpa.is_arpa(head):
            from morphlm.models.kenlm_backend import KenlmBackend

            return KenlmBackend(name, head, config)
        if f'"{mixture.FORMAT}"'.encode() in head:
            if Path(name).resolve() in _mixed_into:
                raise ModelError(f"{name}: is a component of itself")
            names, weights = mixture.read_mixture(name)
            chain = (*_mixed_into, Path(name).resolve())
            return mixture.MixtureBackend(
                names, [open_backend(n, cache, normalise, config, chain) for n in names], weights
            )
    except InputError as error:
        raise ModelError(str(error)) from None
    raise ModelError(f"{name}: is not a model. Expected a .mlm, ARPA, KenLM binary or .mix file.")


def _head(path: str) -> bytes:
    """The start of the file, decompressed."""
    try:
        mode = Path(path).stat().st_mode
    except (OSError, ValueError) as error:  # the second for a NUL in the name
        raise ModelError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if not stat.S_ISREG(mode):
        raise ModelError(f"{path}: is not a regular file")
    with open_input(Path(path)) as stream:
        head = stream.read(arpa.HEAD_BYTES)
    if not head:
        raise ModelError(f"{path}: is empty")
    if head.startswith((MODEL_MAGIC, KENLM_MAGIC)):
        with Path(path).open("rb") as raw:
            if raw.read(len(MODEL_MAGIC)) != head[: len(MODEL_MAGIC)]:
                raise ModelError(f"{path}: is compressed, and a binary model is mapped as it is. Decompress it first.")
    return head
