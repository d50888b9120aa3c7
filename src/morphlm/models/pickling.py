"""A model pickles as its path and a fingerprint, so that a copy has the same scores or none."""

import multiprocessing
import os
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from morphlm.errors import ModelError
from morphlm.models.backend import PythonBackend
from morphlm.models.kenlm_file import sampled_checksum
from morphlm.text.mixture_file import components_of
from morphlm.text.settings import TextSettings

if TYPE_CHECKING:
    from morphlm.models.model import Model

_loaded = weakref.WeakValueDictionary[int, "Model"]()


def remember(model: "Model") -> None:
    """While it lasts, it stands for its pickles. So a forked worker reads no file, and shares its parent's memory."""
    _loaded[id(model)] = model


def unpickled(kind: type["Model"], path: bytes, options: dict[str, Any], fingerprint: int | str) -> "Model":
    """Pickles name this function, so it keeps its place and its parameters."""
    wanted = kind, path, options, fingerprint
    for reference in _loaded.valuerefs():
        if (model := reference()) is not None and model._identity() == wanted:
            return model
    try:
        model = kind(path, **options)
        found = " ".join(_checksums(os.fsdecode(path))) if isinstance(fingerprint, str) else model._backend.fingerprint
        if found != fingerprint:
            raise ModelError(f"{os.fsdecode(path)}: has changed since the model was loaded. Load it again.")
    except ModelError as error:
        if multiprocessing.parent_process() is None:
            raise
        # A Pool waits for ever for a task that its worker cannot unpickle, so the task itself has to fail.
        model = kind.__new__(kind)
        model._use(_Lost(str(error), fingerprint if isinstance(fingerprint, int) else 0), os.fsdecode(path), options)
    return model


def derived_again(model: "Model", method: str, *arguments: object) -> "Model":
    """Pickles of derived models name this function."""
    derived: Model = getattr(model, method)(*arguments)
    return derived


def _checksums(name: str) -> list[str]:
    """The fingerprint that older pickles store: of each file of a model, with a mixture's after its components'."""
    if not Path(name).is_file():
        return []
    own = f"{Path(name).stat().st_size}:{sampled_checksum(name):08x}"
    return [*(checksum for component in components_of(name) for checksum in _checksums(component)), own]


class _Lost(PythonBackend):
    """Fails whenever it is asked."""

    def __init__(self, reason: str, fingerprint: int) -> None:
        self._reason, self.fingerprint, self.settings = reason, fingerprint, TextSettings()

    def _fail(self, *_: object) -> NoReturn:
        raise ModelError(self._reason)

    order = vocabulary = property(_fail)
    score_sentences = totals = score_ngrams = novelty = distributions = draw = draw_unseen = _fail  # type: ignore[assignment]
