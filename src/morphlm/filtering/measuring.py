"""Measures the lines of a file on several processes, as KenLM, the tokeniser and the JSON parser hold the GIL."""

import logging
from array import array
from collections.abc import Iterator
from functools import partial

import numpy as np

from morphlm.errors import InputError, summarise
from morphlm.evaluation.measure import Measure
from morphlm.processes import map_in_processes
from morphlm.text.files import BOM, StrPath, lines_or_faults
from morphlm.text.json_lines import text_in
from morphlm.text.sentences import batches

Line = str | InputError
Measured = tuple[str | None, float]
"""A line and its measure; or None and NaN for a bad line that was skipped."""

_FAULTS_SHOWN = 3

_log = logging.getLogger(__name__)


def measure_lines(
    measure: Measure, path: StrPath, measures: "array[float]", field: str | None, skip_bad: bool, processes: int
) -> Iterator[Measured]:
    """Also adds each line's measure to `measures`. With `field`, a line is a JSON object and that field is measured."""
    job = partial(_measure_batch, measure, path, field)
    first_faults: list[InputError] = []
    bad = 0
    for (_, lines), (values, faults) in map_in_processes(job, _numbered_batches(path), processes, "scoring"):
        if faults and not skip_bad:
            raise faults[min(faults)].advising("To go on without such lines, use --skip-bad.")
        first_faults = [*first_faults, *faults.values()][:_FAULTS_SHOWN]
        bad += len(faults)
        measures.extend(values)
        for place, (line, value) in enumerate(zip(lines, values, strict=True)):
            yield (line if isinstance(line, str) and place not in faults else None), value
    if bad and np.isnan(measures).all():  # it is the wrong file, or the wrong --field
        raise first_faults[0].advising("No line is usable.")
    if bad:
        _log.warning(f"skipped {bad:,} bad line(s) of {len(measures):,}: {summarise(first_faults)}")


def _numbered_batches(path: StrPath) -> Iterator[tuple[int, list[Line]]]:
    first = 1
    for lines in batches(
        line.removeprefix(BOM) if isinstance(line, str) else line for _, line in lines_or_faults(path)
    ):
        yield first, lines
        first += len(lines)


def _measure_batch(
    measure: Measure, path: StrPath, field: str | None, batch: tuple[int, list[Line]]
) -> tuple[list[float], dict[int, InputError]]:
    """The measures, and the faults of the bad lines by their place in the batch."""
    first, lines = batch
    texts = [""] * len(lines)
    faults = {}
    for place, line in enumerate(lines):
        try:
            if isinstance(line, InputError):
                raise line
            texts[place] = line if field is None else text_in(line, field, path, first + place)
        except InputError as fault:
            faults[place] = fault
    return measure(texts).tolist(), faults
