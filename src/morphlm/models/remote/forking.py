"""Holds `fork` until no other thread is in a call. Otherwise gRPC's poller in the child refers to it, and aborts."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Barrier:
    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(before=self._close, after_in_parent=self._open, after_in_child=self._reset)

    @contextmanager
    def calling(self) -> Iterator[None]:
        thread = threading.get_ident()
        try:
            with self._changed:
                self._changed.wait_for(lambda: not self._forks)
                self._callers.add(thread)
            yield
        finally:
            with self._changed:
                self._callers.discard(thread)
                if self._forks:
                    self._changed.notify_all()

    def _close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: self._callers <= {threading.get_ident()})

    def _open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._callers: set[int] = set()
        self._forks: int = 0


calling = _Barrier().calling
