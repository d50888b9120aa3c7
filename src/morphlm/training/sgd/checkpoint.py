"""What an interrupted run needs to go on: one file beside the output, replaced whole each time."""

import hashlib
import json
import logging
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from morphlm.errors import InputError, MorphlmError
from morphlm.models.clbl_file import Sections
from morphlm.text.outputs import check_output, replacing
from morphlm.training.options import TrainOptions
from morphlm.training.sgd.trainer import Trainer

log = logging.getLogger(__name__)

_BEST = "best."
_ANOTHER_RUN = (
    "holds an unfinished run with another text or other options. "
    "Repeat that command to finish it, delete this file, or give another -o."
)


@dataclass
class RunState:
    identity: str = ""  # a digest of the text and the options
    epochs: int = 0  # at most
    perplexities: list[float] = field(default_factory=list)  # on the validation text, after each epoch
    stretches: int = 0  # that are done of the next epoch
    best: Sections = field(default_factory=dict)  # the model file of the best epoch
    path: Path | None = None  # of its checkpoint, if it has one

    @property
    def best_epoch(self) -> int:
        return int(np.argmin(self.perplexities)) + 1


class Checkpoint:
    """With `resume`, the user expects one, and may have changed the most epochs since it was taken."""

    def __init__(self, options: TrainOptions) -> None:
        """A damaged one is refused here, before any work."""
        self.path: Path | None = None
        self.resume = options.resume
        if Path(options.output).exists() and not Path(options.output).is_file():
            return  # a pipe or a device has none
        self.path = Path(f"{options.output}.checkpoint")
        check_output(self.path, inputs=options.inputs)
        if self.path.exists():
            with _opened(self.path):
                pass
        elif self.resume:
            log.warning(f"there is no {self.path} to resume from: starting anew")

    def start_run(self, trainer: Trainer, options: str) -> RunState:
        """The run in the checkpoint, whose state then fills the trainer's arrays; or with none, a new run."""
        network = trainer.network
        numbers = ", ".join(f"{key}={value!r}" for key, value in replace(network.recipe, epochs=0).stored().items())
        digest = hashlib.sha256(f"{options} Recipe({numbers}) {network.corpus.words}".encode())
        for table in (network.tokens, network.output_layer.parents, network.context.indices, network.output.indices):
            digest.update(table.data)
        run = RunState(digest.hexdigest(), network.recipe.epochs, path=self.path)
        if self.path is None or not self.path.exists():
            return run
        with _opened(self.path) as (stored, arrays):
            if stored.identity != run.identity or not (self.resume or stored.epochs == run.epochs):
                raise InputError(self.path, None, _ANOTHER_RUN)
            for name, array in trainer.state(stored.stretches > 0).items():
                array[:] = arrays[name]
            best = {name.removeprefix(_BEST): arrays[name] for name in arrays if name.startswith(_BEST)}
        done = len(stored.perplexities)
        log.info(f"resuming within epoch {done + 1}" if stored.stretches else f"resuming after epoch {done}")
        return replace(stored, epochs=run.epochs, best=best, path=self.path)

    def refuse_any(self) -> None:
        """For a run that takes none, so that one which is there must be another's."""
        if self.path and self.path.exists():
            raise InputError(self.path, None, _ANOTHER_RUN)

    def remove(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)


def save_checkpoint(path: Path, run: RunState, trainer: Trainer, with_best: bool) -> None:
    """The best model is left out where the weights themselves are it."""
    arrays: dict[str, Any] = {
        _BEST + name: np.frombuffer(part, np.uint8) for name, part in run.best.items() if with_best
    }
    arrays |= trainer.state(run.stretches > 0)
    summary = json.dumps({name: value for name, value in vars(run).items() if name not in ("best", "path")})
    with replacing(path, inputs=()) as draft, draft.open("wb") as stream:
        np.savez(stream, summary=summary, **arrays)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[RunState, Mapping[str, Any]]]:
    """The run without its best model, and the arrays."""
    with path.open("rb") as stream:
        try:
            if zipfile.ZipFile(stream).testzip() is not None:
                raise zipfile.BadZipFile
            with NpzFile(stream) as arrays:
                yield RunState(**json.loads(str(arrays["summary"]))), arrays
        except (MorphlmError, MemoryError):
            raise
        except Exception:  # zipfile and NumPy raise a dozen kinds, by where the damage lies
            raise InputError(path, None, "is damaged. Delete it to start anew.") from None
