"""Measures the lines of a file on several processes, in order and in bounded memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError, MorphlmError
from morphlm.evaluation.measure import Measure
from morphlm.filtering.records import Line, read_records, text_of
from morphlm.text.files import StrPath
from morphlm.text.sentences import batches

Result = tuple[NDArray[np.float64], dict[int, InputError]]
"""The measures of a batch, and the faults of its bad lines by their place in it. A bad line measures NaN."""

# Forked workers share the loaded models. On macOS the system's libraries do not survive a fork.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"


@dataclass(frozen=True)
class _Job:
    measure: Measure
    path: StrPath
    field: str | None

    def __call__(self, first: int, lines: list[Line]) -> Result:
        texts = [text_of(line, self.field, self.path, number) for number, line in enumerate(lines, first)]
        faults = {place: text for place, text in enumerate(texts) if isinstance(text, InputError)}
        return self.measure([text if isinstance(text, str) else "" for text in texts]), faults


def measure_lines(
    measure: Measure, path: StrPath, field: str | None, processes: int
) -> Iterator[tuple[list[Line], Result]]:
    """Batches of lines with their measures. With `field`, each line is a JSON object and that field is measured."""
    job, numbered = _Job(measure, path, field), _numbered_batches(path)
    # The first batch is measured here, so that a text which does not suit the model gets one warning.
    yield from ((lines, job(first, lines)) for first, lines in islice(numbered, 1 if processes > 1 else None))
    if not (opening := list(islice(numbered, 1))):
        return
    # Processes, as KenLM, the tokeniser and the JSON parser hold the GIL.
    with ProcessPoolExecutor(processes, multiprocessing.get_context(_START_METHOD), _adopt, (job,)) as pool:
        running: deque[tuple[list[Line], Future[Result]]] = deque()
        try:
            for first, lines in chain(opening, numbered):
                running.append((lines, pool.submit(_work, first, lines)))
                if len(running) > 2 * processes:
                    done, future = running.popleft()
                    yield done, future.result()
            yield from ((done, future.result()) for done, future in running)
        except BrokenProcessPool:
            raise MorphlmError("a scoring process was killed, perhaps for lack of memory") from None


def _numbered_batches(path: StrPath) -> Iterator[tuple[int, list[Line]]]:
    first = 1
    for lines in batches(read_records(path)):
        yield first, lines
        first += len(lines)


_job: _Job  # of a worker process


def _adopt(job: _Job) -> None:
    global _job
    _job = job
    for number in (signal.SIGINT, signal.SIGHUP):  # the terminal's signals are the parent's to handle
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, and they would hold its output open."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(first: int, lines: list[Line]) -> Result:
    return _job(first, lines)
