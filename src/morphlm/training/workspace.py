"""What the stages of `train` and `adapt` share. A model in the making is scored as a file, exactly as users will."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Sections, write_sections
from morphlm.models.loading import open_clbl
from morphlm.text.outputs import NEURAL, replacing
from morphlm.text.scratch import naming_full_disk, scratch_folder
from morphlm.training.options import AdaptOptions, TrainOptions


class _Loaded(Sections):
    """Sections whose tables lie in the memory of `model`."""

    model: ClblBackend


class Workspace:
    def __init__(self, options: TrainOptions | AdaptOptions, draft: Path, scratch: Path) -> None:
        self.threads, self.seed, self.progress = options.thread_count, options.seed, options.progress
        self._output, self._draft, self._scratch = options.output, draft, scratch

    def open(self, sections: Sections, normalise: bool = True) -> ClblBackend:
        if isinstance(sections, _Loaded) and normalise:
            return sections.model
        return open_clbl(self._written(sections), None, normalise)

    def loaded(self, sections: Sections) -> Sections:
        """Moves the tables out of `sections` and into a model, so that they are in memory once, also when open."""
        path, loaded = self._written(sections), _Loaded(dict.fromkeys(sections))  # which keeps their order
        kinds = {name: part.dtype for name, part in sections.items() if isinstance(part, np.ndarray)}
        for name in kinds:
            del sections[name]
        loaded.model = open_clbl(path)
        loaded |= sections
        loaded |= {name: np.frombuffer(loaded.model.core.section(name), kind) for name, kind in kinds.items()}
        return loaded

    def write(self, sections: Sections, facts: dict[str, Any]) -> None:
        """The finished model, with more `facts` about its training."""
        metadata = json.loads(bytes(sections["metadata"]))
        metadata["training"] |= facts
        with naming_full_disk(self._output), self._draft.open("wb") as stream:
            write_sections(stream, sections | {"metadata": json.dumps(metadata).encode()})

    def _written(self, sections: Sections) -> Path:
        self._scratch.unlink(missing_ok=True)  # under MORPHLM_MAP=1, an earlier model may still read it
        with self._scratch.open("wb") as stream:
            write_sections(stream, sections)
        return self._scratch


@contextmanager
def workspace_for(options: TrainOptions | AdaptOptions) -> Iterator[Workspace]:
    """What was written takes the place of the output only if the block ends without an error."""
    with replacing(options.output, inputs=options.inputs, kind=NEURAL) as draft, scratch_folder() as folder:
        yield Workspace(options, draft, folder / "epoch.mlm")
