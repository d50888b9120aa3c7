"""Takes each call through the gate to its answer, turns failures into status codes, and counts."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection, reflection_pb2

import morphlm.v1.language_model_pb2 as messages
from morphlm.errors import MorphlmError
from morphlm.models.remote.protocol import SERVICE
from morphlm_server.catalogue import Catalogue
from morphlm_server.gate import Gate, Refusal
from morphlm_server.metrics import Metrics
from morphlm_server.service import ANSWERS

log = logging.getLogger(__name__)


class Dispatcher:
    """To gRPC every method takes a stream of bytes, so that the gate comes before a message is read or parsed."""

    def __init__(self, catalogue: Catalogue, gate: Gate, metrics: Metrics) -> None:
        self._catalogue, self._gate, self._metrics = catalogue, gate, metrics
        self._reflection = reflection.ReflectionServicer([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME])

    def handlers(self) -> list[grpc.GenericRpcHandler]:
        methods: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            method.name: grpc.stream_stream_rpc_method_handler(partial(self._many, method))
            if method.server_streaming
            else grpc.stream_unary_rpc_method_handler(partial(self._one, method))
            for method in messages.DESCRIPTOR.services_by_name["LanguageModel"].methods
        }
        reflect = grpc.stream_stream_rpc_method_handler(
            self._reflect,
            reflection_pb2.ServerReflectionRequest.FromString,
            reflection_pb2.ServerReflectionResponse.SerializeToString,
        )
        services = {SERVICE: methods}
        for version in ("v1", "v1alpha"):  # their messages are the same
            services[f"grpc.reflection.{version}.ServerReflection"] = {"ServerReflectionInfo": reflect}
        return [grpc.method_handlers_generic_handler(name, handlers) for name, handlers in services.items()]

    def _one(self, method: MethodDescriptor, requests: Iterator[bytes], call: grpc.ServicerContext) -> bytes:
        [answer] = self._many(method, requests, call)
        return answer

    def _many(self, method: MethodDescriptor, requests: Iterator[bytes], call: grpc.ServicerContext) -> Iterator[bytes]:
        name, endless = method.name, method.client_streaming
        parse, answer_to = getattr(messages, method.input_type.name).FromString, ANSWERS[name]
        chunked = method.server_streaming and not endless
        with self._admitted(name, call, endless):
            for data in requests:
                start = time.perf_counter()
                request = parse(data)
                model = self._catalogue.find(request.model, request.version)
                for answer in answer_to(model, request) if chunked else [answer_to(model, request)]:
                    answer.version = model.version
                    if not chunked:
                        self._metrics.answered(name, model.name, time.perf_counter() - start)
                    yield answer.SerializeToString()
                if chunked:
                    self._metrics.answered(name, model.name, time.perf_counter() - start)
                if not endless:
                    return
                del model  # or an idle stream would keep a replaced model in memory
            if not endless:
                raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "expected a request")

    def _reflect(self, requests: Iterator[Any], call: grpc.ServicerContext) -> Iterator[Any]:
        with self._admitted("ServerReflectionInfo", call, endless=True):
            yield from self._reflection.ServerReflectionInfo(requests, call)

    @contextmanager
    def _admitted(self, method: str, call: grpc.ServicerContext, endless: bool) -> Iterator[None]:
        try:
            with self._gate.admitting(call, endless):
                yield
            return
        except Refusal as refusal:
            code, message = refusal.code, str(refusal)
        except DecodeError:
            code, message = grpc.StatusCode.INVALID_ARGUMENT, "the request is malformed, or has a string not in UTF-8"
        except grpc.RpcError:  # the client went away, or gRPC refused the message for its size
            code, message = grpc.StatusCode.CANCELLED, "cancelled"
        except MorphlmError as error:
            log.warning("%s", error)
            code, message = grpc.StatusCode.UNAVAILABLE, "the server that holds this model does not answer"
        except Exception as error:
            log.error("%s failed: %.300r", method, error)
            code, message = grpc.StatusCode.INTERNAL, "the server failed, and its log says why"
        self._metrics.failed(method, code.name)
        call.abort(code, message)
