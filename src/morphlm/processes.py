"""Work that holds the GIL, spread over processes: in order, and in bounded memory."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any, TypeVar

from morphlm.errors import MorphlmError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Forked workers share what is loaded. On macOS the system's libraries do not survive a fork.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def map_in_processes(
    job: Callable[[Item], Result], items: Iterable[Item], processes: int, doing: str
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. The first is done here, so that a short job starts no process, and warns only once."""
    items = iter(items)
    alone = processes == 1 or multiprocessing.current_process().daemon  # which may have no children
    yield from ((item, job(item)) for item in islice(items, None if alone else 1))
    second = list(islice(items, 1))
    if not second:
        return
    with ProcessPoolExecutor(processes, multiprocessing.get_context(_START_METHOD), _start_worker, (job,)) as pool:
        running: deque[tuple[Item, Future[Result]]] = deque()
        try:
            for item in chain(second, items):
                running.append((item, pool.submit(_work, item)))
                if len(running) > 2 * processes:
                    done, future = running.popleft()
                    yield done, future.result()
            yield from ((done, future.result()) for done, future in running)
        except BrokenProcessPool:
            raise MorphlmError(f"a {doing} process was killed, perhaps for lack of memory") from None


_job: Callable[[Any], Any]  # of a worker process


def _start_worker(job: Callable[[Any], Any]) -> None:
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


def _work(item: Any) -> Any:
    return _job(item)
