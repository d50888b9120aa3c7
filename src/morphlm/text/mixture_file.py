"""A .mix file, which names models and gives their weights. docs/formats.md describes it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from morphlm.errors import ModelError
from morphlm.text.files import StrPath, head_of

FORMAT, VERSION = "morphlm-mix", 1
_MOST_BYTES = 2 << 20  # above the core's limit


def is_mixture(head: bytes) -> bool:
    """Whether the start of a file, decompressed, names the format."""
    return f'"{FORMAT}"'.encode() in head


def read_mixture(path: StrPath) -> list[tuple[str, float]]:
    """The models that a regular file names, with their weights. It names none unless it is a sound mixture."""
    if not is_mixture(head_of(path)):
        return []
    from morphlm.engine import _loading  # it brings NumPy, which not every command needs

    try:
        return _loading.parse_mix_file(os.fspath(path), head_of(path, _MOST_BYTES))
    except ModelError:
        return []


def components_of(path: StrPath) -> list[str]:
    return [name for name, _ in read_mixture(path)]


def write_mixture(stream: TextIO, path: StrPath, models: Sequence[str], weights: Sequence[float]) -> None:
    """Files are named relative to `path`, so that a folder of models can be moved whole."""
    folder = Path(path).resolve().parent
    names = [model if "://" in model else os.path.relpath(_lasting_name(model), folder) for model in models]
    components = [{"model": name, "weight": weight} for name, weight in zip(names, weights, strict=True)]
    print(json.dumps({"format": FORMAT, "version": VERSION, "components": components}, indent=2), file=stream)


def _lasting_name(model: str) -> Path:
    """The file itself, as a link may be repointed, unless it is a mixture whose parts lie beside a link."""
    real = Path(model).resolve()
    if real.is_file() and components_of(real) != components_of(model):
        return Path(model).parent.resolve() / Path(model).name
    return real
