"""Calls to a server: the channel, the token, deadlines, retries, and failures as one line."""

import json
import math
import os
import random
import re
import ssl
import time
from collections.abc import Callable
from typing import Any, TypeVar

import grpc

from morphlm.errors import InputError, MorphlmError, quote
from morphlm.models.remote.address import Address
from morphlm.models.remote.forking import calling
from morphlm.models.remote.protocol import BUSY, SERVICE, read_pem, token_from_environment
from morphlm.v1.language_model_pb2_grpc import LanguageModelStub

T = TypeVar("T")

_DEFAULT_TIMEOUT = 60.0
_FIRST_PATIENCE, _PATIENCE = 0.5, 5.0  # seconds to wait for a server that never answered, and for one that did
_BALANCING = {"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": SERVICE}}
_OPTIONS = {
    "grpc.service_config": json.dumps(_BALANCING),
    "grpc.enable_http_proxy": 0,
    "grpc.max_receive_message_length": 1 << 28,
    "grpc.use_local_subchannel_pool": 1,  # or a new channel inherits the back-off of an old one
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.min_reconnect_backoff_ms": 5000,  # in spite of its name, how long connecting may take
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    # Pings find a replica that vanished without closing its connections.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
}
_CAUSES = {  # by what gRPC says
    "Connection refused|No such file": "nothing is listening there. Is `morphlm serve` running?",
    "WRONG_VERSION_NUMBER": "it does not speak TLS. Use grpc://.",
    "CERTIFICATE_VERIFY_FAILED": "its certificate is untrusted or expired. MORPHLM_CA_FILE names those to trust.",
    "(?i)hostname verification|not in peer certificate": "its certificate is for another host name",
    "Socket closed|reset by peer|End of TCP": "it closed the connection. If it is up and uses TLS, use grpcs://.",
    "(?i)timed out|timeout": "it does not respond",
    "parsing HTTP/2": "what listens there does not speak gRPC",
}


class Connection:
    """Threads may share one, and a forked process opens a channel of its own."""

    def __init__(self, address: str) -> None:
        self.address = Address.parse(address)
        self._timeout = _timeout_from_environment()
        token = token_from_environment()
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._roots = _roots_from_environment() if self.address.tls else None
        self._patience = _FIRST_PATIENCE
        self._stubs: dict[int, Any] = {}  # by process

    def call(self, method: str, request: object, read: Callable[[Any], T], deadline: bool = True) -> T:
        """`read` of the answer, or of the stream of answers. If a stream breaks, `read` gets a new one.

        gRPC's own retries stop at five attempts, at 256 KiB and at a stream's first answer, so these replace them.
        """
        start, pause, down_since = time.monotonic(), 0.01, math.inf
        while True:
            left = self._timeout - (time.monotonic() - start) if deadline else None
            try:
                with calling():
                    result = read(getattr(self._stub(), method)(request, timeout=left, metadata=self._metadata))
            except grpc.RpcError as error:
                now = time.monotonic()
                down_since = math.inf if error.details() == BUSY else min(down_since, now)
                transient = error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
                if not transient or now - down_since > self._patience or now + pause > start + self._timeout:
                    raise MorphlmError(f"{self.address}: {self._explain(error)}") from None
                time.sleep(random.uniform(pause / 2, pause))
                pause = min(2 * pause, 0.25)
            else:
                self._patience = _PATIENCE
                return result

    def _stub(self) -> Any:
        if (process := os.getpid()) not in self._stubs:
            options = list(_OPTIONS.items())
            if len(self.address.replicas) > 1:  # the name that each replica's certificate must have
                options.append(("grpc.default_authority", str(self.address.replicas[0])))
            if self.address.tls:
                channel = grpc.secure_channel(self.address.target(), grpc.ssl_channel_credentials(self._roots), options)
            else:
                channel = grpc.insecure_channel(self.address.target(), options)
            self._stubs[process] = LanguageModelStub(channel)  # type: ignore[no-untyped-call]
        return self._stubs[process]

    def _explain(self, error: grpc.RpcError) -> str:
        details = " ".join((error.details() or "").split())[:400]
        match error.code():
            case grpc.StatusCode.UNAUTHENTICATED:
                return "the server refused MORPHLM_TOKEN" if self._metadata else "needs a token. Set MORPHLM_TOKEN."
            case grpc.StatusCode.DEADLINE_EXCEEDED:
                return f"no answer in {self._timeout:g} s. MORPHLM_TIMEOUT sets how long to wait."
            case grpc.StatusCode.UNIMPLEMENTED:
                return "is not a morphlm server"
            case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.CANCELLED if details != BUSY:
                causes = (cause for sign, cause in _CAUSES.items() if re.search(sign, details))
                return f"cannot reach the server: {next(causes, details.rpartition('last error: ')[2])}"
        return details


def _timeout_from_environment() -> float:
    text = os.environ.get("MORPHLM_TIMEOUT") or str(_DEFAULT_TIMEOUT)
    try:
        if 0 < (seconds := float(text)) <= 1e6:
            return seconds
    except ValueError:
        pass
    raise MorphlmError(f"MORPHLM_TIMEOUT is {quote(text)}, and must be seconds, above 0 and up to a million")


def _roots_from_environment() -> bytes | None:
    if not (path := os.environ.get("MORPHLM_CA_FILE")):
        return None
    pem = read_pem(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise InputError(path, None, "holds no PEM certificate, which MORPHLM_CA_FILE needs") from None
    return pem
