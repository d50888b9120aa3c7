"""Starts and stops a server."""

import logging
import os
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

import grpc
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from prometheus_client import start_http_server

from morphlm.errors import MorphlmError
from morphlm.models import _core
from morphlm.models.remote.address import Endpoint
from morphlm.models.remote.protocol import MAX_REQUEST_BYTES, checked_token
from morphlm.text.files import StrPath
from morphlm_server.catalogue import Catalogue
from morphlm_server.dispatch import Dispatcher
from morphlm_server.gate import Gate
from morphlm_server.health import Health
from morphlm_server.listening import Listener, free_endpoint
from morphlm_server.metrics import Metrics

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5
_DRAIN_SECONDS = 25  # schedulers commonly kill 30 s after SIGTERM
_SPARE_THREADS = 16  # for refusals and health checks
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would share the port in silence
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    "grpc.http2.min_ping_interval_without_data_ms": 1000,  # lets clients find a dead server by pings
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 60_000,  # frees the streams of clients that vanished
}


class Server:
    """Serves `models`, a MODEL for each name, on threads of its own until `stop` or the end of a `with` block.

    The options are those of `morphlm serve`, but by default it takes a free port. `addresses` has each model's
    address, and `metrics_url` is set if `metrics` is. Raises MorphlmError if it cannot start.
    """

    def __init__(
        self,
        models: Mapping[str, StrPath],
        listen: str = "127.0.0.1:0",
        *,
        cache_mb: float = 64,
        max_requests: int = 128,
        token: str | None = None,
        tls_cert: StrPath | None = None,
        tls_key: StrPath | None = None,
        metrics: str | None = None,
    ) -> None:
        if not (0 <= cache_mb <= 1 << 16 and 1 <= max_requests <= 4096):
            raise MorphlmError("the cache must be from 0 to 65536 MiB, and the limit of requests from 1 to 4096")
        gate = Gate(None if token is None else checked_token(token, "the server's token"), max_requests)
        listener = Listener(listen, tls_cert, tls_key)
        metrics_endpoint = None if metrics is None else free_endpoint(metrics)
        cache = _core.Cache(int(cache_mb * 2**20))
        self._catalogue = Catalogue({name: os.fspath(model) for name, model in models.items()}, cache)
        counts, health = Metrics(self._catalogue, gate, cache), Health()

        with ExitStack() as started:
            self.metrics_url = metrics_endpoint and _export(counts, metrics_endpoint, started)
            threads = ThreadPoolExecutor(2 * max_requests + _SPARE_THREADS, "morphlm_server")
            started.callback(threads.shutdown, wait=False)
            handlers = Dispatcher(self._catalogue, gate, counts).handlers()
            server = grpc.server(threads, handlers, options=list(_OPTIONS.items()))
            add_HealthServicer_to_server(health, server)
            listener.bind(server)
            server.start()
            started.callback(_drain, server, health, gate)
            stopping = threading.Event()
            threading.Thread(target=self._watch, args=[stopping], daemon=True).start()
            started.callback(stopping.set)
            self._started = started.pop_all()

        self.addresses = {name: str(replace(listener.address, model=name)) for name in models}
        missing = [what for what, given in (("TLS", tls_cert), ("a token", token)) if given is None]
        if missing and listener.is_open:
            risk = "read what clients send" if token else "use and copy the models"
            log.warning("%s is open to other machines without %s: they can %s", listen, " or ".join(missing), risk)

    def reload(self) -> None:
        """Read every model's files again now. A model that fails to load stays as it was, with a warning."""
        self._catalogue.refresh(at_once=True)

    def stop(self) -> None:
        """Take no new requests, and return when those in progress are answered."""
        self._started.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _watch(self, stopping: threading.Event) -> None:
        while not stopping.wait(_LOOK_SECONDS):
            self._catalogue.refresh()


def _export(metrics: Metrics, endpoint: Endpoint, started: ExitStack) -> str:
    http, _ = start_http_server(endpoint.port, endpoint.host, metrics.registry)
    started.callback(http.server_close)
    started.callback(http.shutdown)
    return f"http://{replace(endpoint, port=http.server_port)}/metrics"


def _drain(server: grpc.Server, health: Health, gate: Gate) -> None:
    stopped = server.stop(_DRAIN_SECONDS)
    try:
        health.close()
        gate.close()
        stopped.wait()
    finally:  # on a second Ctrl-C, give up on the requests
        server.stop(None)
