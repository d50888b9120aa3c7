"""A .mix file, which names models and gives their weights. docs/formats.md describes it."""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from morphlm.errors import InputError, ModelError
from morphlm.text.files import StrPath, open_input, read_lines

FORMAT, VERSION = "morphlm-mix", 1
MAX_COMPONENTS = 32

_HEAD_BYTES = 1 << 16


def is_mixture(head: bytes) -> bool:
    """`head` is the start of a file, decompressed."""
    return head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{") and f'"{FORMAT}"'.encode() in head


def components_of(path: StrPath) -> list[str]:
    """The models that a regular file names. It names none unless it is a sound mixture."""
    try:
        with open_input(Path(path)) as stream:
            head = stream.read(_HEAD_BYTES)
        return read_mixture(Path(path))[0] if is_mixture(head) else []
    except (InputError, ModelError):
        return []


def write_mixture(stream: TextIO, path: StrPath, models: Sequence[str], weights: Sequence[float]) -> None:
    """Files are named relative to `path`, so that a folder of models can be moved whole."""
    folder = Path(path).resolve().parent
    names = [model if "://" in model else os.path.relpath(Path(model).resolve(), folder) for model in models]
    components = [{"model": name, "weight": weight} for name, weight in zip(names, weights, strict=True)]
    print(json.dumps({"format": FORMAT, "version": VERSION, "components": components}, indent=2), file=stream)


def read_mixture(path: StrPath) -> tuple[list[str], list[float]]:
    try:
        stored = json.loads("\n".join(line for _, line in read_lines(path)))
        if stored["version"] > VERSION:
            raise ModelError(f"{path}: has format version {stored['version']}, which needs a later morphlm")
        folder = Path(path).resolve().parent
        names = [os.fspath(entry["model"]) for entry in stored["components"]]
        models = [name if "://" in name else os.path.normpath(folder / name) for name in names]
        weights = [float(entry["weight"]) for entry in stored["components"]]
    except json.JSONDecodeError as error:
        raise ModelError(f"{path}, line {error.lineno}: is not valid JSON: {error.msg}") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise ModelError(f"{path}: expected a version, and components that each have a model and a weight") from None
    if not 0 < len(models) <= MAX_COMPONENTS or not (min(weights) > 0 and sum(weights) < math.inf):
        raise ModelError(f"{path}: expected 1 to {MAX_COMPONENTS} components, each with a weight above 0")
    return models, weights
