"""Calls to a server: the token, deadlines, retries, and failures as one line.

decoder_feature/connection.cc does the same in C++, and tests/decoders/test_clients.py holds both to one table.
"""

import math
import os
import random
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import grpc

from morphlm.client.address import Address
from morphlm.client.channels import Channels
from morphlm.client.forking import fork_barrier
from morphlm.client.protocol import BUSY_TRAILER, token_from_environment
from morphlm.errors import MorphlmError, quote

_DEFAULT_TIMEOUT, _LONGEST_TIMEOUT = 60.0, 1e8
_FIRST_PATIENCE, _PATIENCE = 1.0, 5.0  # seconds to wait for a server that never answered, and for one that did


class Connection:
    """Threads and forked processes may share one.

    An address is `given` if the user named it. One that only a file names could be anybody's, and so gets the token
    only if the user has allowed that.
    """

    def __init__(self, address: str, *, given: bool) -> None:
        self.address = Address.parse(address)
        self._timeout = _timeout_from_environment()
        self._token = token_from_environment()
        allowed = [host.strip() for host in os.environ.get("MORPHLM_TOKEN_HOSTS", "").split(",")]
        self._is_trusted = given or self.address.is_among(allowed)
        self._channels = Channels(self.address)
        self._patience = _FIRST_PATIENCE

    def call(
        self, method: str, request: object, read: Callable[[Any], Any] | None = None, deadline: bool = True
    ) -> Any:
        """The answer, or `read` of the stream of answers. If a stream breaks, `read` gets a new one.

        gRPC's own retries stop at five attempts, at 256 KiB and at a stream's first answer, so these replace them.
        """
        start, pause, down_since = time.monotonic(), 0.01, math.inf
        while True:
            try:
                with fork_barrier:
                    route = self._channels.route(after_failure=down_since < math.inf)
                    withheld = self._why_no_token(route.peers)
                    metadata = [] if withheld else [("authorization", f"Bearer {self._token}")]
                    left = self._timeout - (time.monotonic() - start) if deadline else None
                    answer = getattr(route.stub, method)(request, timeout=left, metadata=metadata)
                    result = read(answer) if read else answer
            except grpc.RpcError as error:
                now = time.monotonic()
                down_since = math.inf if _is_busy(error) else min(down_since, now)
                transient = error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
                if not transient or now - down_since > self._patience or now + pause > start + self._timeout:
                    raise MorphlmError(f"{self.address}: {self._explain(error, withheld)}") from None
                time.sleep(random.uniform(pause / 2, pause))
                pause = min(2 * pause, 0.25)
            else:
                self._patience = _PATIENCE
                return result

    def _why_no_token(self, peers: list[str]) -> str | None:
        """None if it is to be sent. A call without it is still made, as the server may need none."""
        if not self._is_trusted:
            hosts = self.address.socket_path or ",".join(map(str, self.address.replicas))
            remedy = f"If you trust it with MORPHLM_TOKEN, set MORPHLM_TOKEN_HOSTS={hosts}"
            return f"needs a token, which is not sent to an address that only a file names. {remedy}"
        if not self.address.is_confidential(peers):
            return "needs a token, which is not sent to another machine in clear. Serve with TLS, and use grpcs://."
        return None if self._token else "needs a token. Set MORPHLM_TOKEN."

    def _explain(self, error: grpc.RpcError, withheld: str | None) -> str:
        details = " ".join((error.details() or "").split())[:400]
        match error.code():
            case grpc.StatusCode.UNAUTHENTICATED:
                return withheld or "the server refused MORPHLM_TOKEN"
            case grpc.StatusCode.DEADLINE_EXCEEDED:
                return f"no answer in {self._timeout:g} s. MORPHLM_TIMEOUT sets how long to wait."
            case grpc.StatusCode.UNIMPLEMENTED:
                return "is not a morphlm server, or is of an older release than this client"
            case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.CANCELLED if not _is_busy(error):
                with fork_barrier:
                    return f"cannot reach the server: {self._channels.cause(details)}"
        return details


def _is_busy(error: grpc.RpcError) -> bool:
    details: Iterable[object] = error.trailing_metadata() or ()
    return BUSY_TRAILER in details


def _timeout_from_environment() -> float:
    text = os.environ.get("MORPHLM_TIMEOUT") or str(_DEFAULT_TIMEOUT)
    with suppress(ValueError):
        if float(text) > 0:
            return min(float(text), _LONGEST_TIMEOUT)
    raise MorphlmError(f"MORPHLM_TIMEOUT is {quote(text)}, and must be seconds above 0")
