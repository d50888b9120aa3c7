"""The gRPC channel to wherever an address leads at present."""

import json
import os
import re
import ssl
import time
from dataclasses import dataclass
from typing import Any

import grpc

import morphlm.v1.language_model_pb2 as messages
from morphlm.client.address import Address
from morphlm.client.protocol import SERVICE, read_pem
from morphlm.errors import InputError, MorphlmError
from morphlm.v1.language_model_pb2_grpc import LanguageModelStub

_LOOK_UP_AFTER, _LOOK_UP_AFTER_FAILURE, _PROBING = 5.0, 1.0, 2.0  # seconds
_BALANCING = {"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": SERVICE}}
_OPTIONS = {
    "grpc.service_config": json.dumps(_BALANCING),
    "grpc.enable_http_proxy": 0,
    "grpc.enable_retries": 0,  # Connection retries, so gRPC need not keep a copy of each call
    "grpc.max_receive_message_length": 1 << 28,
    "grpc.use_local_subchannel_pool": 1,  # or a new channel inherits the back-off of an old one
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.min_reconnect_backoff_ms": 5000,  # in spite of its name, how long connecting may take
    # Pings find a replica that vanished without closing its connections.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
}
_CAUSES = {  # by what gRPC says, the most telling first
    "CERTIFICATE_VERIFY_FAILED": "its certificate is untrusted or expired. MORPHLM_CA_FILE names those to trust.",
    "hostname verification|not in peer certificate": "its certificate is for another host name",
    "WRONG_VERSION_NUMBER": "it does not speak TLS. Use grpc://.",
    "parsing HTTP/2": "what listens there does not speak gRPC",
    "Socket closed|reset by peer|End of TCP": "it closed the connection. If it is up and uses TLS, use grpcs://.",
    "timed out|timeout": "it does not respond",
    "Connection refused|No such file": "nothing is listening there. Is `morphlm serve` running?",
}


@dataclass
class Route:
    """Only `looked_up` ever changes, so a caller can tell from `peers` where `stub` leads."""

    peers: list[str]
    stub: Any
    looked_up: float


class Channels:
    """Threads may share one, and a forked process opens a channel of its own.

    gRPC looks a name up again only when a connection breaks, and so would never find an added replica. Hence names
    are looked up here, and a change of their addresses opens a new channel.
    """

    def __init__(self, address: Address) -> None:
        self._address = address
        self._roots = _roots_from_environment() if address.tls else None
        self._routes: dict[int, Route] = {}  # by process

    def route(self, after_failure: bool = False) -> Route:
        """Keep it until its call ends, as its channel closes with it. After a failed call, a lookup is due sooner."""
        route = self._routes.get(os.getpid())
        if route is None:
            route = self._new_route(self._address.peers())
        elif time.monotonic() - route.looked_up > (_LOOK_UP_AFTER_FAILURE if after_failure else _LOOK_UP_AFTER):
            route.looked_up = time.monotonic()  # so that other threads go on meanwhile
            peers = self._address.peers()
            if peers and peers != route.peers:
                route = self._new_route(peers)
            route.looked_up = time.monotonic()
        return route

    def _new_route(self, peers: list[str]) -> Route:
        if not peers:
            raise MorphlmError(f"{self._address}: no such host is known")
        route = Route(peers, self._open(peers), time.monotonic())
        self._routes[os.getpid()] = route
        return route

    def cause(self, details: str) -> str:
        """Why the server cannot be reached, given what gRPC said.

        gRPC reports the failure of only one peer. Of localhost's two, that may be the one where no server ever was.
        """
        peers, said, deadline = self._routes[os.getpid()].peers, details, time.monotonic() + _PROBING
        for peer in peers if len(peers) > 1 else ():
            stub = self._open([peer])
            try:
                stub.Describe(messages.ModelRequest(), timeout=deadline - time.monotonic())
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.UNAVAILABLE:
                    said += f" {error.details()}"
        causes = (cause for sign, cause in _CAUSES.items() if re.search(sign, said, re.IGNORECASE))
        return next(causes, details.rpartition("last error: ")[2])

    def _open(self, peers: list[str]) -> Any:
        target, options = self._address.target(peers), list(_OPTIONS.items())
        if self._address.replicas:  # the name that each replica's certificate must have
            options.append(("grpc.default_authority", str(self._address.replicas[0])))
        if self._address.tls:
            channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(self._roots), options)
        else:
            channel = grpc.insecure_channel(target, options)
        return LanguageModelStub(channel)  # type: ignore[no-untyped-call]


def _roots_from_environment() -> bytes | None:
    if not (path := os.environ.get("MORPHLM_CA_FILE")):
        return None
    pem = read_pem(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise InputError(path, None, "holds no PEM certificate, which MORPHLM_CA_FILE needs") from None
    return pem
