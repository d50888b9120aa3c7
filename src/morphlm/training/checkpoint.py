"""What an interrupted run needs to go on: one file beside the output, replaced whole after each epoch."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from morphlm.errors import InputError
from morphlm.text.files import StrPath, replacing
from morphlm.training.network import Network


@dataclass
class Run:
    """`identity` is a digest of the text and the options."""

    identity: str
    perplexities: list[float] = field(default_factory=list)  # on the validation text, after each epoch
    best: bytes = b""  # the model file of the best epoch


def checkpoint_path(output: StrPath) -> Path:
    return Path(f"{output}.checkpoint")


def save_checkpoint(path: Path, run: Run, network: Network) -> None:
    arrays: dict[str, Any] = {
        f"{group}.{name}": array for group, named in network.state().items() for name, array in named.items()
    }
    summary = json.dumps({"identity": run.identity, "perplexities": run.perplexities})
    with replacing(path) as draft, draft.open("wb") as stream:
        np.savez(stream, summary=summary, best=np.frombuffer(run.best, np.uint8), **arrays)


def restore_checkpoint(path: Path, identity: str, network: Network) -> Run:
    """Fills the network's arrays in place."""
    try:
        with np.load(path) as stored:
            summary = json.loads(str(stored["summary"]))
            if summary["identity"] != identity:
                raise InputError(
                    path, None, "is from a run with another text or other options. Drop --resume to start anew."
                )
            for group, named in network.state().items():
                for name, array in named.items():
                    array[:] = stored[f"{group}.{name}"]
            return Run(identity, summary["perplexities"], stored["best"].tobytes())
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError):
        raise InputError(path, None, "is damaged. Drop --resume to start anew.") from None
