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

from morphlm.models.remote.protocol import SERVICE

Send = Callable[[HealthCheckResponse | None], None]
"""Sends an answer, or with None ends the call."""

_KNOWN = ("", SERVICE)


class Health(HealthServicer):
    def __init__(self) -> None:
        self._answer = HealthCheckResponse(status=HealthCheckResponse.SERVING)
        self._watching: dict[grpc.ServicerContext, Send] = {}

    def Check(self, request: HealthCheckRequest, call: grpc.ServicerContext) -> HealthCheckResponse:
        if request.service not in _KNOWN:
            call.abort(grpc.StatusCode.NOT_FOUND, "no such service")
        return self._answer

    def List(self, request: object, call: grpc.ServicerContext) -> object:
        return health_pb2.HealthListResponse(statuses=dict.fromkeys(_KNOWN, self._answer))  # type: ignore[attr-defined]

    def Watch(self, request: HealthCheckRequest, call: grpc.ServicerContext, send: Send) -> None:  # type: ignore[override]
        send(self._answer if request.service in _KNOWN else HealthCheckResponse(status="SERVICE_UNKNOWN"))
        self._watching[call] = send
        if not call.add_callback(lambda: self._forget(call)):
            self._forget(call)
        if self._answer.status != HealthCheckResponse.SERVING:
            self.close()

    Watch.experimental_non_blocking = True  # type: ignore[attr-defined]  # every client watches, so none gets a thread

    def close(self) -> None:
        """Tell the watchers, and end their calls, which would hold up a drain."""
        self._answer = HealthCheckResponse(status=HealthCheckResponse.NOT_SERVING)
        with suppress(KeyError):
            while True:
                _, send = self._watching.popitem()
                send(self._answer)
                send(None)

    def _forget(self, call: grpc.ServicerContext) -> None:
        self._watching.pop(call, None)
