"""Takes each request to its answer, turns failures into status codes, and counts. It knows no transport."""

import logging
import time
from collections.abc import Iterator
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection, reflection_pb2

import morphlm.v1.language_model_pb2 as messages
from morphlm.client.protocol import SERVICE
from morphlm.errors import MorphlmError
from morphlm_server.catalogue import Catalogue
from morphlm_server.gate import Refusal
from morphlm_server.metrics import Metrics
from morphlm_server.service import ANSWERS

log = logging.getLogger(__name__)

_REFLECT: Any = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"].methods_by_name["ServerReflectionInfo"]

METHODS: dict[str, MethodDescriptor] = {
    **{f"/{SERVICE}/{each.name}": each for each in messages.DESCRIPTOR.services_by_name["LanguageModel"].methods},
    **{f"/grpc.reflection.{each}.ServerReflection/{_REFLECT.name}": _REFLECT for each in ("v1", "v1alpha")},
}
"""Those behind the gate, by path. The two versions of reflection have the same messages."""


def is_chunked(method: MethodDescriptor) -> bool:
    """Whether a request has several answers."""
    return bool(method.server_streaming and not method.client_streaming)


class Dispatcher:
    def __init__(self, catalogue: Catalogue, metrics: Metrics) -> None:
        self._catalogue, self._metrics = catalogue, metrics
        self._reflection = reflection.ReflectionServicer([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME])

    def answers(self, method: MethodDescriptor, data: bytes, waited: float = 0) -> Iterator[bytes]:
        """Of one request, which arrived `waited` seconds ago. A failure is for `status_of`."""
        if method is _REFLECT:
            asked = iter([reflection_pb2.ServerReflectionRequest.FromString(data)])
            yield from (each.SerializeToString() for each in self._reflection.ServerReflectionInfo(asked, None))  # type: ignore[arg-type]
            return
        start, chunked, answer_to = time.perf_counter() - waited, is_chunked(method), ANSWERS[method.name]
        request = getattr(messages, method.input_type.name).FromString(data)
        model = self._catalogue.find(request.model, request.version)
        for answer in answer_to(model, request) if chunked else [answer_to(model, request)]:
            answer.version = model.version
            if not chunked:
                self._metrics.answered(method.name, model.name, time.perf_counter() - start)
            yield answer.SerializeToString()
        if chunked:
            self._metrics.answered(method.name, model.name, time.perf_counter() - start)

    def status_of(self, method: str, error: Exception) -> tuple[grpc.StatusCode, str]:
        """What the client is told of a failure, which is counted here."""
        match error:
            case Refusal():
                code, message = error.code, str(error)
            case DecodeError():
                code = grpc.StatusCode.INVALID_ARGUMENT
                message = "the request is malformed, or has a string not in UTF-8"
            case grpc.RpcError():  # the client went away, or gRPC refused the message for its size
                code, message = grpc.StatusCode.CANCELLED, "cancelled"
            case MorphlmError():
                log.warning("%s", error)
                code, message = grpc.StatusCode.UNAVAILABLE, "the server that holds this model does not answer"
            case _:
                log.error("%s failed: %.300r", method, error)
                code, message = grpc.StatusCode.INTERNAL, "the server failed, and its log says why"
        self._metrics.failed(method, code.name)
        return code, message
