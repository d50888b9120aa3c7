"""The front that needs no build: grpcio's server, in which every call takes the GIL."""

import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server

from morphlm_server._fast_path import FastPath
from morphlm_server.dispatch import METHODS, Dispatcher
from morphlm_server.front import OPTIONS, Front, Lane, most_threads
from morphlm_server.gate import Gate, Refusal
from morphlm_server.health import Health


class PythonFront(Front):
    note = "front: Python" + (
        ". Run `morphlm plugin server` once for quicker calls." if sys.platform == "linux" else ""
    )

    def __init__(self, dispatcher: Dispatcher, fast_path: FastPath, token: str | None, max_requests: int) -> None:
        self._gate, self._health = Gate(token, max_requests), Health()
        self._threads = ThreadPoolExecutor(most_threads(max_requests), "morphlm_server")
        handlers: list[grpc.GenericRpcHandler] = [_Handlers(dispatcher, fast_path, self._gate)]
        self._server = grpc.server(self._threads, handlers, options=list(OPTIONS.items()))
        add_HealthServicer_to_server(self._health, self._server)

    def listen(self, target: str, key_pair: tuple[bytes, bytes] | None) -> int:
        try:
            if key_pair is None:
                return self._server.add_insecure_port(target)
            return self._server.add_secure_port(target, grpc.ssl_server_credentials([key_pair]))
        except RuntimeError:
            return 0

    def start(self) -> None:
        self._server.start()

    def stop(self, grace: float) -> None:
        stopped = self._server.stop(grace)
        try:
            self._health.close()
            self._gate.close()
            stopped.wait()
        finally:
            self._server.stop(None)
            self._threads.shutdown(wait=False)

    def admitted(self, lane: Lane) -> int:
        return len(self._gate.admitted[lane])

    def end_stalled(self, seconds: float) -> None:
        self._gate.end_stalled(seconds)


class _Handlers(grpc.GenericRpcHandler):
    """To gRPC every method takes a stream of bytes, so that the gate comes before a message is read or parsed."""

    def __init__(self, dispatcher: Dispatcher, fast_path: FastPath, gate: Gate) -> None:
        self._dispatcher, self._fast_path, self._gate = dispatcher, fast_path, gate
        self._by_path: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            path: grpc.stream_stream_rpc_method_handler(partial(self._many, method))
            if method.server_streaming
            else grpc.stream_unary_rpc_method_handler(partial(self._one, method))
            for path, method in METHODS.items()
        }

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        return self._by_path.get(handler_call_details.method)

    def _one(self, method: MethodDescriptor, requests: Iterator[bytes], call: grpc.ServicerContext) -> bytes:
        [answer] = self._many(method, requests, call)
        return answer

    def _many(self, method: MethodDescriptor, requests: Iterator[bytes], call: grpc.ServicerContext) -> Iterator[bytes]:
        lane = Lane.of(method)
        try:
            with self._gate.admitting(call, lane):
                if lane is Lane.STREAM:
                    for data in requests:
                        yield from self._answers(method, data)
                    return
                with self._gate.waiting_for_client(call):
                    request = next(requests, None)
                if request is None:
                    raise Refusal(grpc.StatusCode.INVALID_ARGUMENT, "expected a request")
                for answer in self._answers(method, request):
                    with self._gate.waiting_for_client(call):  # gRPC comes back for the next once this one is sent
                        yield answer
                return
        except Exception as error:
            status = self._dispatcher.status_of(method.name, error)
        call.abort(*status)

    def _answers(self, method: MethodDescriptor, data: bytes) -> Iterable[bytes]:
        answer = self._fast_path.answer(method.name, data)
        return self._dispatcher.answers(method, data) if answer is None else [answer]
