"""The front that `morphlm plugin server` builds from lm_server/front. It scores neural models without Python.

Threads here fetch the other requests from it as bytes, and answer them.
"""

import ctypes
import threading
import time
import weakref
from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import grpc

from morphlm.cores import usable_cores
from morphlm_server import health
from morphlm_server._fast_path import FastPath
from morphlm_server.dispatch import METHODS, Dispatcher, is_chunked
from morphlm_server.front import OPTIONS, Front, Lane, most_threads

_CANCELLING_SECONDS = 1.0  # after which a call that is stuck in Python is left behind
_CHECK, _WATCH = len(Lane), len(Lane) + 1  # the kinds of method that pass no gate


class _Request(ctypes.Structure):
    _fields_ = (("path", c_char_p), ("bytes", c_void_p), ("size", c_size_t), ("waited", c_double))


_SIGNATURES: dict[str, list[Any]] = {  # the result, and then the parameters
    "front_new": [c_void_p, c_void_p, c_char_p, c_size_t, c_size_t, POINTER(c_char_p), POINTER(c_int)],
    "front_delete": [None, c_void_p],
    "front_add": [None, c_void_p, c_char_p, c_int],
    "front_listen": [c_int, c_void_p, c_char_p, c_char_p, c_char_p],
    "front_start": [None, c_void_p, c_size_t],
    "front_stop": [None, c_void_p],
    "front_cancel_calls": [None, c_void_p],
    "front_has_stopped": [c_bool, c_void_p, c_double],
    "front_admitted": [c_size_t, c_void_p, c_int],
    "front_end_stalled": [None, c_void_p, c_double],
    "front_failures": [c_uint64, c_void_p, c_char_p, c_int],
    "front_next": [c_void_p, c_void_p, POINTER(_Request)],
    "call_reply": [None, c_void_p, c_char_p, c_size_t],
    "call_send": [c_bool, c_void_p, c_char_p, c_size_t],
    "call_finish": [None, c_void_p, c_int, c_char_p],
}


class NativeFront(Front):
    """Raises OSError if the library does not load. Its threads keep it alive until it has stopped."""

    def __init__(
        self, library: Path, dispatcher: Dispatcher, fast_path: FastPath, token: str | None, max_requests: int
    ) -> None:
        self.note = f"front: native, from {library}"
        self._c = c = ctypes.CDLL(str(library))
        for name, (result, *parameters) in _SIGNATURES.items():
            getattr(c, name).restype, getattr(c, name).argtypes = result, parameters
        self._dispatcher, self._fast_path = dispatcher, fast_path
        self._lock, self._idle, self._unstarted = threading.Lock(), 0, most_threads(max_requests)
        count = len(OPTIONS)
        options = (c_char_p * count)(*map(str.encode, OPTIONS)), (c_int * count)(*OPTIONS.values())
        self._front = c.front_new(fast_path.shortcut, (token or "").encode(), max_requests, count, *options)
        weakref.finalize(self, c.front_delete, self._front).atexit = False
        for path, method in METHODS.items():
            c.front_add(self._front, path.encode(), Lane.of(method))
        for path in health.PATHS:
            c.front_add(self._front, path.encode(), _WATCH if path.endswith("/Watch") else _CHECK)

    def listen(self, target: str, key_pair: tuple[bytes, bytes] | None) -> int:
        return int(self._c.front_listen(self._front, target.encode(), *key_pair or (None, None)))

    def start(self) -> None:
        self._add_thread()
        self._c.front_start(self._front, usable_cores())

    def stop(self, grace: float) -> None:
        deadline = time.monotonic() + grace
        self._c.front_stop(self._front)
        try:
            while not self._c.front_has_stopped(self._front, 0.1) and time.monotonic() < deadline:
                pass  # Python sees signals only between the waits
        finally:
            self._c.front_cancel_calls(self._front)
            self._c.front_has_stopped(self._front, _CANCELLING_SECONDS)

    def admitted(self, lane: Lane) -> int:
        return int(self._c.front_admitted(self._front, lane))

    def end_stalled(self, seconds: float) -> None:
        self._c.front_end_stalled(self._front, seconds)

    def failures(self) -> Iterator[tuple[str, str, int]]:
        for path, method in METHODS.items():
            for code in grpc.StatusCode:
                if count := self._c.front_failures(self._front, path.encode(), code.value[0]):
                    yield method.name, code.name, count

    def _add_thread(self) -> None:
        try:
            threading.Thread(target=self._work, name="morphlm_server", daemon=True).start()
        except RuntimeError:  # the system has no more, so requests wait for those that there are
            return
        self._idle += 1
        self._unstarted -= 1

    def _work(self) -> None:
        """An answer may wait on a slow client or on another server, so one thread is kept ready for the next."""
        request = _Request()
        while call := self._c.front_next(self._front, request):
            with self._lock:
                self._idle -= 1
                if not self._idle and self._unstarted:
                    self._add_thread()
            self._answer(call, request)
            with self._lock:
                self._idle += 1

    def _answer(self, call: int, request: _Request) -> None:
        path = request.path.decode()
        try:
            data = ctypes.string_at(request.bytes, request.size)
            if (method := METHODS.get(path)) is None:
                answer = health.first_answer(path, data)
            elif not is_chunked(method):
                [answer] = self._dispatcher.answers(method, data, request.waited)
            else:
                for chunk in self._dispatcher.answers(method, data, request.waited):
                    if not self._c.call_send(call, chunk, len(chunk)):
                        raise grpc.RpcError
                self._c.call_finish(call, grpc.StatusCode.OK.value[0], b"")
                return
        except Exception as error:
            code, message = self._dispatcher.status_of(path.rpartition("/")[2], error)
            self._c.call_finish(call, code.value[0], message.encode(errors="replace"))
        else:
            self._c.call_reply(call, answer, len(answer))
