"""Who gets in, and how many at once. A call is refused before its message is read.

lm_server/front/gate.cc does the same for the native front, and tests/server holds both to the same cases.
"""

import hmac
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from morphlm.client.protocol import BUSY, BUSY_DETAIL
from morphlm_server.front import Lane


class Refusal(Exception):
    """Ends a call with a status code and a message."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class Gate:
    """Admits `limit` calls to each lane. A stream stays open as long as its client likes."""

    def __init__(self, token: str | None, limit: int) -> None:
        self._token = token and token.encode()
        self._limit = limit
        self._lock = threading.Lock()
        self._closed = False
        self._waiting_since: dict[grpc.ServicerContext, float] = {}
        self.admitted: dict[Lane, set[grpc.ServicerContext]] = {lane: set() for lane in Lane}

    @contextmanager
    def admitting(self, call: grpc.ServicerContext, lane: Lane) -> Iterator[None]:
        if self._token and not any(hmac.compare_digest(offered, self._token) for offered in _tokens_of(call)):
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "expected the token, as `authorization: Bearer TOKEN`")
        admitted = self.admitted[lane]
        with self._lock:
            if lane is Lane.STREAM and self._closed:
                raise Refusal(grpc.StatusCode.UNAVAILABLE, "the server is stopping")
            if len(admitted) >= self._limit:
                call.set_trailing_metadata((BUSY_DETAIL,))
                raise Refusal(grpc.StatusCode.UNAVAILABLE, BUSY)
            admitted.add(call)
        try:
            yield
        finally:
            admitted.remove(call)

    @contextmanager
    def waiting_for_client(self, call: grpc.ServicerContext) -> Iterator[None]:
        self._waiting_since[call] = time.monotonic()
        try:
            yield
        finally:
            del self._waiting_since[call]

    def end_stalled(self, seconds: float) -> None:
        for call, since in self._waiting_since.copy().items():
            if time.monotonic() - since > seconds:
                call.cancel()

    def close(self) -> None:
        """End the streams, which would hold up a drain."""
        with self._lock:
            self._closed = True
        for call in self.admitted[Lane.STREAM].copy():
            call.cancel()


def _tokens_of(call: grpc.ServicerContext) -> Iterator[bytes]:
    for key, value in call.invocation_metadata():
        if key == "authorization" and isinstance(value, str) and value[:7].lower() == "bearer ":
            yield value[7:].encode()
