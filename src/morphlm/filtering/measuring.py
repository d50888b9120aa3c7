"""Measures the lines of a file on several processes, as KenLM, the tokeniser and the JSON parser hold the GIL."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError
from morphlm.evaluation.measure import Measure
from morphlm.filtering.records import Line, read_records, text_of
from morphlm.processes import map_in_processes
from morphlm.text.files import StrPath
from morphlm.text.sentences import batches

Result = tuple[NDArray[np.float64], dict[int, InputError]]
"""The measures of a batch, and the faults of its bad lines by their place in it. A bad line measures NaN."""


@dataclass(frozen=True)
class _Job:
    measure: Measure
    path: StrPath
    field: str | None

    def __call__(self, batch: tuple[int, list[Line]]) -> Result:
        first, lines = batch
        texts = [text_of(line, self.field, self.path, number) for number, line in enumerate(lines, first)]
        faults = {place: text for place, text in enumerate(texts) if isinstance(text, InputError)}
        return self.measure([text if isinstance(text, str) else "" for text in texts]), faults


def measure_lines(
    measure: Measure, path: StrPath, field: str | None, processes: int
) -> Iterator[tuple[list[Line], Result]]:
    """Batches of lines with their measures. With `field`, each line is a JSON object and that field is measured."""
    measured = map_in_processes(_Job(measure, path, field), _numbered_batches(path), processes, "scoring")
    return ((lines, result) for (_, lines), result in measured)


def _numbered_batches(path: StrPath) -> Iterator[tuple[int, list[Line]]]:
    first = 1
    for lines in batches(read_records(path)):
        yield first, lines
        first += len(lines)
