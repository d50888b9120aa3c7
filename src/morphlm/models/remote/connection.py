"""Calls to a server: the token, deadlines, retries, and failures as one line.

decoder_feature/connection.cc does the same in C++, and tests/decoders/test_clients.py holds both to one table.
"""

import math
import os
import random
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import grpc

from morphlm.errors import MorphlmError, quote
from morphlm.models.remote.address import Address
from morphlm.models.remote.channels import Channels
from morphlm.models.remote.forking import calling
from morphlm.models.remote.protocol import BUSY, BUSY_DETAIL, token_from_environment

T = TypeVar("T")

_DEFAULT_TIMEOUT, _LONGEST_TIMEOUT = 60.0, 1e8
_FIRST_PATIENCE, _PATIENCE = 1.0, 5.0  # seconds to wait for a server that never answered, and for one that did


class Connection:
    """Threads and forked processes may share one."""

    def __init__(self, address: str) -> None:
        self.address = Address.parse(address)
        self._timeout = _timeout_from_environment()
        token = token_from_environment()
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._channels = Channels(self.address)
        self._patience = _FIRST_PATIENCE

    def call(self, method: str, request: object, read: Callable[[Any], T], deadline: bool = True) -> T:
        """`read` of the answer, or of the stream of answers. If a stream breaks, `read` gets a new one.

        gRPC's own retries stop at five attempts, at 256 KiB and at a stream's first answer, so these replace them.
        """
        start, pause, down_since = time.monotonic(), 0.01, math.inf
        while True:
            try:
                with calling:
                    stub = self._channels.stub(after_failure=down_since < math.inf)
                    left = self._timeout - (time.monotonic() - start) if deadline else None
                    result = read(getattr(stub, method)(request, timeout=left, metadata=self._metadata))
            except grpc.RpcError as error:
                now = time.monotonic()
                down_since = math.inf if _is_busy(error) else min(down_since, now)
                transient = error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
                if not transient or now - down_since > self._patience or now + pause > start + self._timeout:
                    raise MorphlmError(f"{self.address}: {self._explain(error)}") from None
                time.sleep(random.uniform(pause / 2, pause))
                pause = min(2 * pause, 0.25)
            else:
                self._patience = _PATIENCE
                return result

    def _explain(self, error: grpc.RpcError) -> str:
        details = " ".join((error.details() or "").split())[:400]
        match error.code():
            case grpc.StatusCode.UNAUTHENTICATED:
                return "the server refused MORPHLM_TOKEN" if self._metadata else "needs a token. Set MORPHLM_TOKEN."
            case grpc.StatusCode.DEADLINE_EXCEEDED:
                return f"no answer in {self._timeout:g} s. MORPHLM_TIMEOUT sets how long to wait."
            case grpc.StatusCode.UNIMPLEMENTED:
                return "is not a morphlm server"
            case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.CANCELLED if not _is_busy(error):
                with calling:
                    return f"cannot reach the server: {self._channels.cause(details)}"
        return details


def _is_busy(error: grpc.RpcError) -> bool:
    """An older server has only the sentence."""
    details: Iterable[object] = error.trailing_metadata() or ()
    return BUSY_DETAIL in details or error.details() == BUSY


def _timeout_from_environment() -> float:
    text = os.environ.get("MORPHLM_TIMEOUT") or str(_DEFAULT_TIMEOUT)
    try:
        if (seconds := float(text)) > 0:
            return min(seconds, _LONGEST_TIMEOUT)
    except ValueError:
        pass
    raise MorphlmError(f"MORPHLM_TIMEOUT is {quote(text)}, and must be seconds above 0")
