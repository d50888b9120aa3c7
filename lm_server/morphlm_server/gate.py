"""Who gets in, and how many at once. A call is refused before its message is read.

lm_server/front/gate.cc does the same for the native front, and tests/server holds both to the same cases.
"""

import hmac
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from morphlm.models.remote.protocol import BUSY, BUSY_DETAIL


class Refusal(Exception):
    """Ends a call with a status code and a message."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class Gate:
    """Admits `limit` requests and, apart from them, `limit` streams that stay open as long as their client likes."""

    def __init__(self, token: str | None, limit: int) -> None:
        self._token = token and token.encode()
        self._limit = limit
        self._lock = threading.Lock()
        self._closed = False
        self.requests: set[grpc.ServicerContext] = set()
        self.streams: set[grpc.ServicerContext] = set()

    @contextmanager
    def admitting(self, call: grpc.ServicerContext, stream: bool) -> Iterator[None]:
        if self._token and not any(hmac.compare_digest(offered, self._token) for offered in _tokens_of(call)):
            raise Refusal(grpc.StatusCode.UNAUTHENTICATED, "expected the token, as `authorization: Bearer TOKEN`")
        admitted = self.streams if stream else self.requests
        with self._lock:
            if stream and self._closed:
                raise Refusal(grpc.StatusCode.UNAVAILABLE, "the server is stopping")
            if len(admitted) >= self._limit:
                call.set_trailing_metadata((BUSY_DETAIL,))
                raise Refusal(grpc.StatusCode.UNAVAILABLE, BUSY)
            admitted.add(call)
        try:
            yield
        finally:
            admitted.remove(call)

    def close(self) -> None:
        """End the streams, which would hold up a drain."""
        with self._lock:
            self._closed = True
        for call in self.streams.copy():
            call.cancel()


def _tokens_of(call: grpc.ServicerContext) -> Iterator[bytes]:
    for key, value in call.invocation_metadata():
        if key == "authorization" and isinstance(value, str) and value[:7].lower() == "bearer ":
            yield value[7:].encode()
