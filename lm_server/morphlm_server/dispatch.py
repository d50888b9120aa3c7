"""The server's methods, and the way from a request's bytes to its answer's. It knows no transport."""

import time
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import grpc
from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection, reflection_pb2

import morphlm.v1.language_model_pb2 as messages
from morphlm.client.protocol import SERVICE
from morphlm_server.catalogue import Catalogue
from morphlm_server.refusal import Refusal
from morphlm_server.service import ANSWERS

_HEALTH = "grpc.health.v1.Health"
_REFLECTION: Any = reflection.ReflectionServicer([SERVICE, _HEALTH, reflection.SERVICE_NAME])


class Kind(IntEnum):
    """How a call goes, as `Method::Kind` of lm_server/front/front.h numbers it. Those of health pass no gate."""

    UNARY = 0  # one request, and one answer
    DOWNLOAD = 1  # one request, and an answer in chunks
    STREAM = 2  # an answer to each of many requests
    HEALTH_CHECK = 3
    HEALTH_WATCH = 4  # an answer at once, and NOT_SERVING from the front when it stops


class Method(NamedTuple):
    name: str
    kind: Kind


def _kind_of(method: MethodDescriptor) -> Kind:
    if method.containing_service.full_name == _HEALTH:
        return Kind.HEALTH_WATCH if method.server_streaming else Kind.HEALTH_CHECK
    if method.client_streaming:
        return Kind.STREAM
    return Kind.DOWNLOAD if method.server_streaming else Kind.UNARY


_SERVICES: dict[str, Any] = {
    SERVICE: messages.DESCRIPTOR.services_by_name["LanguageModel"],
    _HEALTH: health_pb2.DESCRIPTOR.services_by_name["Health"],
    # The two versions of reflection have the same messages.
    "grpc.reflection.v1.ServerReflection": reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"],
    "grpc.reflection.v1alpha.ServerReflection": reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"],
}
METHODS = {
    f"/{name}/{method.name}": Method(method.name, _kind_of(method))
    for name, service in _SERVICES.items()
    for method in service.methods
}
_REQUESTS = {method.name: getattr(messages, method.input_type.name) for method in _SERVICES[SERVICE].methods}


def answers(catalogue: Catalogue, method: Method, data: bytes | None, waited: float = 0) -> Iterable[bytes]:
    """Of one request, which arrived `waited` seconds ago. `data` is None if the client has sent none."""
    if data is None:
        raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "expected a request")
    if method.name in _REQUESTS:
        encoded = _from_model(catalogue, method, data, time.perf_counter() - waited)
        return encoded if method.kind is Kind.DOWNLOAD else list(encoded)  # counted before the client has it
    if method.name == "ServerReflectionInfo":
        [answer] = _REFLECTION.ServerReflectionInfo([reflection_pb2.ServerReflectionRequest.FromString(data)], None)
    else:
        answer = _health(method, data)
    return [answer.SerializeToString()]


def _from_model(catalogue: Catalogue, method: Method, data: bytes, start: float) -> Iterator[bytes]:
    request = _REQUESTS[method.name].FromString(data)
    model = catalogue.find(request.model, request.version)
    result = ANSWERS[method.name](model, request)
    for answer in result if method.kind is Kind.DOWNLOAD else [result]:
        answer.version = model.version
        yield answer.SerializeToString()
    catalogue.fast_path.record_latency(method.name, model.name, time.perf_counter() - start)


def _health(method: Method, data: bytes) -> Any:
    """A front takes calls only while it serves."""
    statuses = dict.fromkeys(("", SERVICE), HealthCheckResponse(status=HealthCheckResponse.SERVING))
    if method.name == "List":
        return health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]
    service = HealthCheckRequest.FromString(data).service
    if service not in statuses and method.kind is Kind.HEALTH_CHECK:
        raise Refusal(grpc.StatusCode.NOT_FOUND, "no such service")
    return statuses.get(service, HealthCheckResponse(status=HealthCheckResponse.SERVICE_UNKNOWN))
