"""Holds `fork` until no other thread is in a call. Otherwise gRPC's poller in the child refers to it, and aborts."""

import os
import threading


class _Barrier:
    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(before=self._close, after_in_parent=self._open, after_in_child=self._reset)

    def __enter__(self) -> None:
        with self._lock:
            while self._forks:
                self._changed.wait()
            self._callers.add(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers.discard(threading.get_ident())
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
        self._lock = threading.RLock()  # taken by itself on each call, as that needs no Python
        self._changed = threading.Condition(self._lock)
        self._callers: set[int] = set()
        self._forks: int = 0


fork_barrier = _Barrier()
