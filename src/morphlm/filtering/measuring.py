"""Measures the lines of a file on several processes, in order and in bounded memory."""

import json
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError, MorphlmError, quote
from morphlm.evaluation.measure import Measure
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import WHITE_SPACE, batches

Measured = tuple[list[str], NDArray[np.float64]]


@dataclass(frozen=True)
class _Job:
    measure: Measure
    path: StrPath
    field: str | None

    def __call__(self, first: int, lines: list[str]) -> NDArray[np.float64]:
        return self.measure([self._text(number, line) for number, line in enumerate(lines, first)])

    def _text(self, number: int, line: str) -> str:
        if self.field is None or not line.strip(WHITE_SPACE):
            return line
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(self.path, number, f"expected a JSON object, found {quote(line)}") from None
        if not isinstance(record, dict) or not isinstance(text := record.get(self.field), str):
            raise InputError(self.path, number, f"has no text in a field called {quote(self.field)}")
        return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def measure_lines(measure: Measure, path: StrPath, field: str | None, processes: int) -> Iterator[Measured]:
    """Batches of lines with their measures. With `field`, each line is a JSON object and that field is measured."""
    job, numbered = _Job(measure, path, field), _numbered_batches(path)
    opening = list(islice(numbered, 2))
    if processes == 1 or len(opening) < 2:
        yield from ((lines, job(first, lines)) for first, lines in chain(opening, numbered))
        return
    # Processes, as KenLM, the tokeniser and the JSON parser hold the GIL; forked, so that they share the loaded models.
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _adopt, (job,)) as pool:
        running: deque[tuple[list[str], Future[NDArray[np.float64]]]] = deque()
        try:
            for first, lines in chain(opening, numbered):
                running.append((lines, pool.submit(_work, first, lines)))
                if len(running) > 2 * processes:
                    done, future = running.popleft()
                    yield done, future.result()
            yield from ((done, future.result()) for done, future in running)
        except BrokenProcessPool:
            raise MorphlmError("a scoring process was killed, perhaps for lack of memory") from None


def _numbered_batches(path: StrPath) -> Iterator[tuple[int, list[str]]]:
    first = 1
    for lines in batches(line for _, line in read_lines(path)):
        yield first, lines
        first += len(lines)


_job: _Job  # of a worker process


def _adopt(job: _Job) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _work(first: int, lines: list[str]) -> NDArray[np.float64]:
    return _job(first, lines)
