"""The front that `morphlm plugin server` builds from lm_server/front. It calls the gate and the fast path in C++.

Threads here fetch from it the requests that the fast path declines, and answer them.
"""

import ctypes
import math
import threading
import weakref
from contextlib import suppress
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import grpc

from morphlm.cores import usable_cores
from morphlm_server._gate import Gate
from morphlm_server.catalogue import Catalogue
from morphlm_server.dispatch import METHODS, Kind, answers
from morphlm_server.front import OPTIONS, SPARE_THREADS, Front
from morphlm_server.refusal import refusal_for

_CANCELLING_SECONDS = 1.0  # after which a call that is stuck in Python is left behind


class _Request(ctypes.Structure):
    _fields_ = (("path", c_char_p), ("bytes", c_void_p), ("size", c_size_t), ("waited", c_double))


_SIGNATURES: dict[str, list[Any]] = {  # the result, and then the parameters
    "front_new": [c_void_p, c_void_p, c_void_p, c_size_t, POINTER(c_char_p), POINTER(c_int)],
    "front_delete": [None, c_void_p],
    "front_add_method": [None, c_void_p, c_char_p, c_char_p, c_int],
    "front_listen": [c_int, c_void_p, c_char_p, c_char_p, c_char_p],
    "front_start": [None, c_void_p, c_size_t],
    "front_stop": [None, c_void_p],
    "front_cancel_overdue": [None, c_void_p, c_double],
    "front_cancel_all": [None, c_void_p],
    "front_next": [c_void_p, c_void_p, POINTER(_Request)],
    "call_reply": [None, c_void_p, c_char_p, c_size_t],
    "call_send_chunk": [c_bool, c_void_p, c_char_p, c_size_t],
    "call_finish": [None, c_void_p, c_int, c_char_p],
}


class NativeFront(Front):
    """Raises OSError if the library does not load, and AttributeError if it lacks a function.

    Its threads keep it alive until it has stopped, and with it the gate and the fast path, which the library borrows.
    """

    def __init__(self, library: Path, catalogue: Catalogue, gate: Gate) -> None:
        self.note = f"front: native, from {library}"
        self._library = ctypes.CDLL(str(library))
        for name, (result, *parameters) in _SIGNATURES.items():
            function = getattr(self._library, name)
            function.restype, function.argtypes = result, parameters
        self._catalogue, self._gate = catalogue, gate
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._threads = self._busy_threads = 0
        names = (c_char_p * len(OPTIONS))(*map(str.encode, OPTIONS))
        values = (c_int * len(OPTIONS))(*OPTIONS.values())
        self._front = self._library.front_new(gate.address, catalogue.fast_path.address, len(OPTIONS), names, values)
        weakref.finalize(self, self._library.front_delete, self._front).atexit = False
        for path, method in METHODS.items():
            self._library.front_add_method(self._front, path.encode(), method.name.encode(), method.kind)

    def listen(self, target: str, key_pair: tuple[bytes, bytes] | None) -> int:
        key, certificate = key_pair or (None, None)
        return int(self._library.front_listen(self._front, target.encode(), key, certificate))

    def start(self) -> None:
        self._add_thread()
        self._library.front_start(self._front, usable_cores())

    def stop(self, grace: float) -> None:
        self._library.front_stop(self._front)
        try:
            self.cancel_overdue(math.inf)
            self._stopped.wait(grace)
        finally:
            self._library.front_cancel_all(self._front)
            self._stopped.wait(_CANCELLING_SECONDS)

    def cancel_overdue(self, seconds: float) -> None:
        self._library.front_cancel_overdue(self._front, seconds)

    def _add_thread(self) -> None:
        with suppress(RuntimeError):  # the system has no more, so requests wait for those that there are
            threading.Thread(target=self._work, name="morphlm_server", daemon=True).start()
            self._threads += 1

    def _work(self) -> None:
        """An answer may wait on a slow client or on another server, so one thread is kept ready for the next."""
        request = _Request()
        while call := self._library.front_next(self._front, request):
            with self._lock:
                self._busy_threads += 1
                if self._busy_threads == self._threads and self._threads < self._gate.places + SPARE_THREADS:
                    self._add_thread()
            self._answer(call, request)
            with self._lock:
                self._busy_threads -= 1
        self._stopped.set()

    def _answer(self, call: int, request: _Request) -> None:
        method = METHODS[request.path.decode()]
        try:
            data = ctypes.string_at(request.bytes, request.size) if request.bytes else None
            chunks = answers(self._catalogue, method, data, request.waited)
            if method.kind is Kind.DOWNLOAD:
                for chunk in chunks:
                    if not self._library.call_send_chunk(call, chunk, len(chunk)):
                        raise grpc.RpcError
                self._library.call_finish(call, grpc.StatusCode.OK.value[0], b"")
            else:
                [answer] = chunks
                self._library.call_reply(call, answer, len(answer))
        except Exception as error:
            refusal = refusal_for(method.name, error)
            self._library.call_finish(call, refusal.code.value[0], str(refusal).encode(errors="replace"))
