"""A .mix file, which names models and gives their weights. docs/formats.md describes it."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from morphlm.errors import InputError, ModelError
from morphlm.text.files import StrPath, head_of, read_lines

FORMAT, VERSION = "morphlm-mix", 1
MAX_COMPONENTS = 32


def is_mixture(head: bytes) -> bool:
    """`head` is the start of a file, decompressed."""
    return head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{") and f'"{FORMAT}"'.encode() in head


def components_of(path: StrPath) -> list[str]:
    """The models that a regular file names. It names none unless it is a sound mixture."""
    try:
        return read_mixture(Path(path))[0] if is_mixture(head_of(path)) else []
    except (InputError, ModelError):
        return []


def write_mixture(stream: TextIO, path: StrPath, models: Sequence[str], weights: Sequence[float]) -> None:
    """Files are named relative to `path`, so that a folder of models can be moved whole."""
    folder = Path(path).resolve().parent
    names = [model if "://" in model else os.path.relpath(_lasting_name(model), folder) for model in models]
    components = [{"model": name, "weight": weight} for name, weight in zip(names, weights, strict=True)]
    print(json.dumps({"format": FORMAT, "version": VERSION, "components": components}, indent=2), file=stream)


def read_mixture(path: StrPath) -> tuple[list[str], list[float]]:
    try:
        stored = json.loads("\n".join(line for _, line in read_lines(path)))
        if stored["version"] > VERSION:
            raise ModelError(f"{path}: has format version {stored['version']}, which needs a later morphlm")
        names = [os.fspath(entry["model"]) for entry in stored["components"]]
        models = _located(Path(path), names)
        weights = [float(entry["weight"]) for entry in stored["components"]]
    except json.JSONDecodeError as error:
        raise ModelError(f"{path}, line {error.lineno}: is not valid JSON: {error.msg}") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise ModelError(f"{path}: expected a version, and components that each have a model and a weight") from None
    if not 0 < len(models) <= MAX_COMPONENTS or not (min(weights) > 0 and sum(weights) < math.inf):
        raise ModelError(f"{path}: expected 1 to {MAX_COMPONENTS} components, each with a weight above 0")
    return models, weights


def _located(path: Path, names: list[str]) -> list[str]:
    """Parts lie beside the file itself. If some are missing there, a link on the way to it may have them all beside it.

    So it is in Hugging Face's cache, where each file of a folder is a link to one that is named by its hash.
    """
    choices = [
        [name if "://" in name else os.path.normpath(folder / name) for name in names]
        for folder in reversed(list(_folders_on_the_way(path)))
    ]
    complete = (models for models in choices if all("://" in model or Path(model).exists() for model in models))
    return next(complete, choices[0])


def _folders_on_the_way(path: Path) -> Iterator[Path]:
    """That of `path`, and then that of each link's target. The file has been read, so the links do not loop."""
    yield (folder := path.parent.resolve())
    if path.is_symlink():
        yield from _folders_on_the_way(folder / path.readlink())


def _lasting_name(model: str) -> Path:
    """The file itself, as a link may be repointed, unless it is a mixture whose parts lie beside a link."""
    real = Path(model).resolve()
    if real.is_file() and components_of(real) != components_of(model):
        return Path(model).parent.resolve() / Path(model).name
    return real
