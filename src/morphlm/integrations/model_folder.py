"""A model with pyctcdecode's settings, in a folder that can be moved or published. docs/formats.md describes it."""

import json
import math
import os
import shutil
from collections.abc import Callable, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

from morphlm.client.connection import Connection
from morphlm.client.pull import pull_from
from morphlm.errors import ModelError, MorphlmError, quote
from morphlm.models.loading import is_address
from morphlm.text.files import StrPath, read_lines
from morphlm.text.mixture_file import components_of, read_mixture, write_mixture
from morphlm.text.outputs import check_output, replacing, write_text

SETTINGS, VERSION = "morphlm.json", 1

# For each setting: what it must be, in words and as a test. An offset of -∞ forbids unknown words.
_FINITE = "a finite number", lambda x: isinstance(x, int | float) and math.isfinite(x)
_CHECKS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "alpha": _FINITE,
    "beta": _FINITE,
    "unk_score_offset": ("a number", lambda x: x is None or (isinstance(x, int | float) and x < math.inf)),
    "score_boundary": ("true or false", lambda x: isinstance(x, bool)),
    "unigrams": (
        "a list of words",
        lambda x: x is None or (isinstance(x, list) and all(isinstance(word, str) for word in x)),
    ),
}


class ModelSource:
    """Where a model in use came from."""

    def __init__(self, model: str) -> None:
        self._model, self._stamps = model, _stamps(model)

    def save(self, folder: StrPath, settings: dict[str, Any]) -> None:
        """The settings are written last, so a folder that has them is whole."""
        if fault := _fault_in(settings):
            raise MorphlmError(f"the decoder cannot be saved: {fault}")
        if _stamps(self._model) != self._stamps:
            raise ModelError(f"{self._model}: has changed since the decoder was built. Build it again, and save that.")
        name = self._copy(self._model, Path(folder), count())
        with write_text(Path(folder, SETTINGS), inputs=[self._model]) as stream:
            print(json.dumps({"version": VERSION, "model": name, **settings}, indent=1), file=stream)

    def _copy(self, model: str, folder: Path, numbers: "count[int]") -> str:
        """Returns the name of the copy. A mixture comes with its components, and a served model is pulled.

        A file that is already in its place is left alone, so a decoder can be saved to the folder that it came from.
        """
        target = folder / f"model{next(numbers) or ''}{'' if is_address(model) else Path(model).suffix}"
        if is_address(model):
            check_output(target, inputs=[self._model])
            pull_from(Connection(model, given=model == self._model), target)
        elif listed := read_mixture(model):
            components, weights = zip(*listed, strict=True)
            copies = [os.fspath(folder / self._copy(component, folder, numbers)) for component in components]
            if not (_is_same(target, model) and all(map(_is_same, copies, components))):
                with write_text(target, inputs=[self._model]) as stream:
                    write_mixture(stream, target, copies, weights)
        elif not _is_same(target, model):
            with replacing(target, inputs=[self._model]) as draft:
                shutil.copyfile(model, draft)
        return target.name


def _is_same(one: StrPath, other: StrPath) -> bool:
    return Path(one).exists() and Path(other).exists() and Path(one).samefile(other)


def _stamps(model: str) -> list[tuple[int, int]]:
    """Of its files. An address or a pipe has none."""
    if is_address(model) or not Path(model).is_file():
        return []
    status = Path(model).stat()
    return [(status.st_size, status.st_mtime_ns), *chain(*map(_stamps, components_of(model)))]


def read_folder(folder: StrPath) -> tuple[Path, dict[str, Any]]:
    """The model's path, and the settings, each of which must pass its check."""
    path = Path(folder, SETTINGS)
    try:
        stored = json.loads("\n".join(line for _, line in read_lines(path)))
        if stored["version"] > VERSION:
            raise ModelError(f"{path}: has format version {stored['version']}, which needs a later morphlm")
        if stored["version"] == VERSION:
            model = Path(folder, Path(stored["model"]).name)
            settings = {name: stored[name] for name in _CHECKS}
            if fault := _fault_in(settings):
                raise ModelError(f"{path}: {fault}")
            return model, settings
    except json.JSONDecodeError as error:
        raise ModelError(f"{path}, line {error.lineno}: is not valid JSON: {error.msg}") from None
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        pass
    raise ModelError(f"{path}: expected a version, a model, and the right kind of value for {', '.join(_CHECKS)}")


def _fault_in(settings: Mapping[str, Any]) -> str | None:
    """What is wrong with the first setting that fails its check."""
    for name, value in settings.items():
        wanted, passes = _CHECKS[name]
        if not passes(value):
            return f"{name} is {quote(str(value))}, and must be {wanted}"
    return None
