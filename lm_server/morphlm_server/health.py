"""The standard health service.

grpc_health's own servicer waits for a send while it holds a lock that gRPC's one polling thread takes whenever a
watch ends. A client that leaves while another arrives then freezes the whole server. This one has no lock.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import grpc
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthServicer

from morphlm.client.protocol import SERVICE
from morphlm_server.gate import Refusal

Send = Callable[[HealthCheckResponse | None], None]
"""Sends an answer, or with None ends the call."""

PATHS = [f"/grpc.health.v1.Health/{each.name}" for each in health_pb2.DESCRIPTOR.services_by_name["Health"].methods]

_KNOWN = ("", SERVICE)
_SERVING = HealthCheckResponse(status=HealthCheckResponse.SERVING)
_UNKNOWN = HealthCheckResponse(status=HealthCheckResponse.SERVICE_UNKNOWN)


def first_answer(path: str, request: bytes) -> bytes:
    """For the native front, which takes calls only while it serves, and itself tells watchers when it stops."""
    if path.endswith("/List"):
        return bytes(_listed(_SERVING).SerializeToString())
    if HealthCheckRequest.FromString(request).service in _KNOWN:
        return _SERVING.SerializeToString()
    if path.endswith("/Watch"):
        return _UNKNOWN.SerializeToString()
    raise Refusal(grpc.StatusCode.NOT_FOUND, "no such service")


def _listed(answer: HealthCheckResponse) -> Any:
    return health_pb2.HealthListResponse(statuses=dict.fromkeys(_KNOWN, answer))  # type: ignore[attr-defined]


class Health(HealthServicer):
    def __init__(self) -> None:
        self._answer = _SERVING
        self._watching: dict[grpc.ServicerContext, Send] = {}

    def Check(self, request: HealthCheckRequest, call: grpc.ServicerContext) -> HealthCheckResponse:
        if request.service not in _KNOWN:
            call.abort(grpc.StatusCode.NOT_FOUND, "no such service")
        return self._answer

    def List(self, request: object, call: grpc.ServicerContext) -> object:
        return _listed(self._answer)

    def Watch(self, request: HealthCheckRequest, call: grpc.ServicerContext, send: Send) -> None:  # type: ignore[override]
        send(self._answer if request.service in _KNOWN else _UNKNOWN)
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
