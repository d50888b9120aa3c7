"""A model with a decoder's settings, in a folder that can be moved or published. docs/formats.md describes it."""

import json
import os
import shutil
from itertools import chain, count
from pathlib import Path
from typing import Any

from morphlm.errors import ModelError
from morphlm.models import arpa
from morphlm.models.loading import is_address
from morphlm.models.remote.pull import pull
from morphlm.text.files import KENLM_MAGIC, MODEL_MAGIC, StrPath, open_input, read_lines
from morphlm.text.mixture_file import read_mixture, write_mixture
from morphlm.text.outputs import replacing, write_text

SETTINGS, VERSION = "morphlm.json", 1


class Source:
    """Where a model in use came from."""

    def __init__(self, model: str) -> None:
        self._model, self._stamps = model, _stamps(model)

    def save(self, folder: StrPath, settings: dict[str, Any]) -> None:
        """The settings are written last, so a folder that has them is whole."""
        if _stamps(self._model) != self._stamps:
            raise ModelError(f"{self._model}: has changed since the decoder was built. Build it again, and save that.")
        name = _copy(self._model, Path(folder), count())
        with write_text(Path(folder, SETTINGS), inputs=[self._model]) as stream:
            print(json.dumps({"version": VERSION, "model": name, **settings}, indent=1), file=stream)


def _stamps(model: str) -> list[tuple[int, int]]:
    """Of its files. An address or a pipe has none."""
    if is_address(model) or not Path(model).is_file():
        return []
    components = read_mixture(model)[0] if _is_mixture(model) else []
    status = Path(model).stat()
    return [(status.st_size, status.st_mtime_ns), *chain(*map(_stamps, components))]


def _copy(model: str, folder: Path, numbers: "count[int]") -> str:
    """Returns the name of the copy. A mixture comes with its components, and a served model is pulled."""
    target = folder / f"model{next(numbers) or ''}{'' if is_address(model) else Path(model).suffix}"
    if is_address(model):
        pull(model, target)
    elif _is_mixture(model):
        components, weights = read_mixture(model)
        copies = [os.fspath(folder / _copy(component, folder, numbers)) for component in components]
        with write_text(target, inputs=()) as stream:
            write_mixture(stream, target, copies, weights)
    else:
        with replacing(target, inputs=()) as draft:
            shutil.copyfile(model, draft)
    return target.name


def _is_mixture(model: str) -> bool:
    with open_input(Path(model)) as stream:
        head = arpa.read_head(stream)
    return not (head.startswith((MODEL_MAGIC, KENLM_MAGIC)) or arpa.is_arpa(head))


def read_folder(folder: StrPath, kinds: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """The model's path, and the settings, each of which must be of its type in `kinds`."""
    path = Path(folder, SETTINGS)
    try:
        stored = json.loads("\n".join(line for _, line in read_lines(path)))
        if stored["version"] > VERSION:
            raise ModelError(f"{path}: has format version {stored['version']}, which needs a later morphlm")
        if all(isinstance(stored[name], kind) for name, kind in kinds.items()):
            return Path(folder, Path(stored["model"]).name), {name: stored[name] for name in kinds}
    except json.JSONDecodeError as error:
        raise ModelError(f"{path}, line {error.lineno}: is not valid JSON: {error.msg}") from None
    except (KeyError, TypeError, RecursionError):
        pass
    raise ModelError(f"{path}: expected a version, a model, and the right kind of value for {', '.join(kinds)}")
