"""Copies a served model to local files."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import morphlm.v1.language_model_pb2 as messages
from morphlm.client.connection import Connection
from morphlm.errors import InputError, MorphlmError
from morphlm.progress import Progress, silent
from morphlm.text.files import KENLM_MAGIC, MODEL_MAGIC, StrPath
from morphlm.text.mixture_file import write_mixture
from morphlm.text.outputs import ARPA, KENLM, MIXTURE, NEURAL, check_output, replacing

_COMPRESSIONS = {".gz": b"\x1f\x8b", ".bz2": b"BZh", ".xz": b"\xfd7zXZ", ".zst": b"\x28\xb5\x2f\xfd"}


def pull(address: str, output: StrPath, *, progress: Progress = silent) -> list[Path]:
    """Copy the model at `address` to `output`, check it against the server's SHA-256, and return the files written.

    A mixture's components go beside `output`. Nothing is written unless all of it arrives intact.
    """
    return pull_from(Connection(address, given=True), output, progress)


def pull_from(connection: Connection, output: StrPath, progress: Progress = silent) -> list[Path]:
    request = messages.ModelRequest(model=connection.address.model)
    with replacing(output, inputs=()) as draft:
        description = connection.call("Describe", request)
        is_mixture = json.loads(description.info_json or "{}").get("kind") == "mixture"
        store = partial(_store, str(connection.address), draft, Path(output), is_mixture, progress)
        return list(connection.call("Pull", request, store, deadline=False))


def _store(
    address: str, draft: Path, output: Path, is_mixture: bool, progress: Progress, chunks: Iterable[messages.FileChunk]
) -> list[Path]:
    components: list[Path] = []
    weights: list[float] = []
    with ExitStack() as others, draft.open("wb") as stream:
        digest, received, expected = hashlib.sha256(), 0, -1
        for chunk in chunks:
            data = chunk.data
            if not received:
                _check_name(output, None if is_mixture else data)
            stream.write(data)
            digest.update(data)
            received += len(data)
            expected = chunk.total_bytes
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
            _check_name(output, None)  # a mixture that cannot list its words is not described as one
            with draft.open("w", encoding="utf-8") as text:
                write_mixture(text, output, list(map(str, components)), weights)
    return [output, *components]


def _check_name(output: Path, head: bytes | None) -> None:
    """`head` starts the model's file, and is None for a mixture. A copy is compressed only as the original is."""
    if head is None:
        kind = MIXTURE
    elif head.startswith(MODEL_MAGIC):
        kind = NEURAL
    else:
        kind = KENLM if head.startswith(KENLM_MAGIC) else ARPA
    check_output(output, inputs=(), kind=kind)
    if (magic := _COMPRESSIONS.get(output.suffix)) and not (head or b"").startswith(magic):
        raise InputError(output, None, f"the model is not compressed as {output.suffix}. Choose another name.")
