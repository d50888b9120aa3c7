"""What an interrupted run needs to go on: one file beside the output, replaced whole each time."""

import hashlib
import json
import logging
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from morphlm.errors import InputError
from morphlm.models.clbl_file import Sections
from morphlm.text.files import StrPath
from morphlm.text.outputs import replacing
from morphlm.training.network import Network
from morphlm.training.trainer import Trainer

log = logging.getLogger(__name__)

_BEST = "best."


@dataclass
class Run:
    """`identity` is a digest of the text and the options."""

    identity: str
    perplexities: list[float] = field(default_factory=list)  # on the validation text, after each epoch
    stretches: int = 0  # that are done of the next epoch
    best: Sections = field(default_factory=dict)  # the model file of the best epoch


def checkpoint_path(output: StrPath) -> Path:
    return Path(f"{output}.checkpoint")


def start_run(network: Network, trainer: Trainer, options: str, checkpoint: Path | None) -> Run:
    """A new run, or the one in `checkpoint`."""
    digest = hashlib.sha256(f"{options} {replace(network.recipe, epochs=0)} {network.corpus.words}".encode())
    for table in (network.tokens, network.class_of, network.context.indices, network.output.indices):
        digest.update(table.data)
    if checkpoint is None:
        return Run(digest.hexdigest())
    if not checkpoint.exists():
        log.warning(f"there is no {checkpoint} to resume from: starting anew")
        return Run(digest.hexdigest())
    run = _restore(checkpoint, digest.hexdigest(), trainer)
    done = len(run.perplexities)
    log.info(f"resuming within epoch {done + 1}" if run.stretches else f"resuming after epoch {done}")
    return run


def save_checkpoint(path: Path, run: Run, trainer: Trainer, with_best: bool) -> None:
    """The best model is left out where the weights themselves are it."""
    arrays: dict[str, Any] = {
        _BEST + name: np.frombuffer(part, np.uint8) for name, part in run.best.items() if with_best
    }
    arrays |= trainer.state(run.stretches > 0)
    summary = json.dumps({"identity": run.identity, "perplexities": run.perplexities, "stretches": run.stretches})
    with replacing(path, inputs=()) as draft, draft.open("wb") as stream:
        np.savez(stream, summary=summary, **arrays)


def _restore(path: Path, identity: str, trainer: Trainer) -> Run:
    """Fills the trainer's arrays in place."""
    try:
        with np.load(path) as stored:
            summary = json.loads(str(stored["summary"]))
            if summary["identity"] != identity:
                raise InputError(
                    path, None, "is from a run with another text or other options. Drop --resume to start anew."
                )
            for name, array in trainer.state(summary["stretches"] > 0).items():
                array[:] = stored[name]
            best = {name.removeprefix(_BEST): stored[name] for name in stored.files if name.startswith(_BEST)}
            return Run(identity, summary["perplexities"], summary["stretches"], best)
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError):
        raise InputError(path, None, "is damaged. Drop --resume to start anew.") from None
