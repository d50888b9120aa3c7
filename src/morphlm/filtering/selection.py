"""`filter`: which measured lines are written, and in what order."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

import numpy as np
from numpy.typing import NDArray

from morphlm.cores import usable_cores
from morphlm.errors import MorphlmError
from morphlm.evaluation.measure import Measure
from morphlm.filtering.measuring import measure_lines
from morphlm.filtering.records import BadLines
from morphlm.text.files import StrPath
from morphlm.text.options import TextOptions
from morphlm.text.outputs import write_text
from morphlm.text.scratch import naming, temporary_place

Measured = tuple[str | None, float]
"""A line, or None for one that was skipped, and its measure."""


def filter_text(
    model: StrPath,
    text: StrPath,
    output: StrPath | None,
    *,
    against: StrPath | None = None,
    plain: bool = False,
    field: str | None = None,
    tokenize: bool | str = False,
    lowercase: bool = False,
    language: str | None = None,
    sentences: bool = False,
    as_is: bool = False,
    below: float | None = None,
    share: float | None = None,
    rank: bool = False,
    scores: bool = False,
    skip_bad: bool = False,
    threads: int | None = None,
) -> NDArray[np.float64]:
    """Write the chosen lines of `text` to `output`, unless that is None, and return the measure of every line.

    The options are those of `morphlm filter`. A line that `skip_bad` skips measures NaN, and is never written.
    """
    if share is not None and not 0 < share <= 1:
        raise MorphlmError(f"the share is {share:g}, and must be above 0 and at most 1")
    options = TextOptions(tokenize=tokenize, lowercase=lowercase, language=language, sentences=sentences, as_is=as_is)
    measures = array("d")

    def measured() -> Iterator[Measured]:
        measure, bad = Measure(model, against, text, plain=plain, options=options), BadLines(skip_bad)
        for lines, (values, faults) in measure_lines(measure, text, field, threads or usable_cores()):
            bad.add(faults.values())
            measures.frombytes(values.tobytes())
            for place, (line, value) in enumerate(zip(lines, values.tolist(), strict=True)):
                yield (line if isinstance(line, str) and place not in faults else None), value
        bad.report(len(measures), any_measured=not np.isnan(measures).all())

    with nullcontext() if output is None else write_text(output, inputs=[text, model, against]) as stream:
        chosen = _best(measured(), measures, share or 1, rank) if stream and (share or rank) else measured()
        for line, value in chosen:
            if stream and line is not None and (below is None or value < below):
                stream.write(f"{value:.6g}\t{line}\n" if scores else f"{line}\n")
    return np.array(measures)


def _best(lines: Iterable[Measured], measures: "array[float]", share: float, rank: bool) -> Iterator[Measured]:
    """The lines wait in a temporary file until `measures` is complete."""
    with naming(temporary_place()), tempfile.TemporaryFile(prefix="morphlm-") as spool:
        starts = array("q", [0])
        for line, _ in lines:
            starts.append(starts[-1] + spool.write((line or "").encode()))
        values = np.array(measures)
        best = np.argsort(values, kind="stable")[: round(share * np.count_nonzero(~np.isnan(values)))]
        for number in best if rank else np.sort(best):
            spool.seek(starts[number])
            yield spool.read(starts[number + 1] - starts[number]).decode(), measures[number]
