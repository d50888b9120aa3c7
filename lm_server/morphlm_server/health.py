"""The standard health service.

grpc_health's own servicer waits for a send while it holds a lock that gRPC's one polling thread takes whenever a
watch ends. A client that leaves while another arrives then freezes the whole server. This one has no lock.
"""

from collections.abc import Callable
from contextlib import suppress

import grpc
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthServicer

from morphlm.models.remote_protocol import SERVICE

Send = Callable[[HealthCheckResponse | None], None]
"""Sends an answer, or with None ends the call."""

_KNOWN = ("", SERVICE)


class Health(HealthServicer):
    def __init__(self) -> None:
        self._status: HealthCheckResponse.ServingStatus.ValueType = HealthCheckResponse.SERVING
        self._watching: dict[grpc.ServicerContext, Send] = {}

    def Check(self, request: HealthCheckRequest, call: grpc.ServicerContext) -> HealthCheckResponse:
        if request.service not in _KNOWN:
            call.abort(grpc.StatusCode.NOT_FOUND, "no such service")
        return HealthCheckResponse(status=self._status)

    def List(self, request: object, call: grpc.ServicerContext) -> object:
        statuses = dict.fromkeys(_KNOWN, HealthCheckResponse(status=self._status))
        return health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]

    def Watch(self, request: HealthCheckRequest, call: grpc.ServicerContext, send: Send) -> None:  # type: ignore[override]
        send(HealthCheckResponse(status=self._status if request.service in _KNOWN else "SERVICE_UNKNOWN"))
        self._watching[call] = send
        if not call.add_callback(lambda: self._forget(call)):
            self._forget(call)
        if self._status != HealthCheckResponse.SERVING:
            self.close()

    Watch.experimental_non_blocking = True  # type: ignore[attr-defined]  # every client watches, so none gets a thread

    def close(self) -> None:
        """Tell the watchers, and end their calls, which would hold up a drain."""
        self._status = HealthCheckResponse.NOT_SERVING
        with suppress(KeyError):
            while True:
                _, send = self._watching.popitem()
                send(HealthCheckResponse(status=self._status))
                send(None)

    def _forget(self, call: grpc.ServicerContext) -> None:
        self._watching.pop(call, None)
