"""Copies a served model to local files."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import morphlm.v1.language_model_pb2 as messages
from morphlm.errors import InputError, MorphlmError
from morphlm.models.remote.connection import Connection
from morphlm.progress import Progress, silent
from morphlm.text.files import StrPath, open_input
from morphlm.text.mixture_file import write_mixture
from morphlm.text.outputs import replacing


def pull(address: str, output: StrPath, *, progress: Progress = silent) -> list[Path]:
    """Copy the model at `address` to `output`, check it against the server's SHA-256, and return the files written.

    A mixture's components go beside `output`. Nothing is written unless all of it arrives intact.
    """
    connection = Connection(address)
    request = messages.ModelRequest(model=connection.address.model)
    return connection.call("Pull", request, lambda chunks: _store(address, chunks, Path(output), progress), False)


def _store(address: str, chunks: Iterable[messages.FileChunk], output: Path, progress: Progress) -> list[Path]:
    components: list[Path] = []
    weights: list[float] = []
    with replacing(output, inputs=()) as draft, ExitStack() as others, draft.open("wb") as stream:
        digest, received, expected = hashlib.sha256(), 0, -1
        for chunk in chunks:
            stream.write(data := chunk.data)
            digest.update(data)
            received, expected = received + len(data), chunk.total_bytes
            progress("pulling", received / max(expected, 1), f"{received / 1e6:.0f} MB")
            if not chunk.HasField("end"):
                continue
            stream.flush()
            if digest.hexdigest() != chunk.end.sha256:
                raise MorphlmError(f"{address}: the copy fails its checksum. Pull it again.")
            weights.append(chunk.end.weight)
            if received < expected or components:
                # Named by its contents, so that it replaces no file that another mixture needs.
                components.append(output.resolve().with_name(f"{output.stem}.{digest.hexdigest()[:12]}.lm"))
                shutil.copyfile(draft, others.enter_context(replacing(components[-1], inputs=())))
                stream.seek(0)
                stream.truncate()
                digest = hashlib.sha256()
        if received != expected or not chunk.HasField("end"):
            raise MorphlmError(f"{address}: the copy is cut short. Pull it again.")
        if components:
            with draft.open("w", encoding="utf-8") as text:
                write_mixture(text, output, list(map(str, components)), weights)
        if draft.is_file():
            _check_name(draft, output)
    return [output, *components]


def _check_name(draft: Path, output: Path) -> None:
    """A file whose name ends in .gz or the like is decompressed when it is loaded."""
    try:
        with open_input(draft) as stream:
            stream.read(1)
    except InputError:
        raise InputError(
            output, None, f"the model is not compressed as {output.suffix}. Choose another name."
        ) from None
