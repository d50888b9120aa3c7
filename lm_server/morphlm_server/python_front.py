"""The front that needs no build: grpcio's server, in which every call takes the GIL."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse

from morphlm_server._gate import Gate
from morphlm_server.catalogue import Catalogue
from morphlm_server.dispatch import METHODS, Kind, Method, answers
from morphlm_server.front import OPTIONS, SPARE_THREADS, Front
from morphlm_server.refusal import Refusal, refusal_for

Send = Callable[[bytes | None], None]
"""Sends an answer, or with None ends the call."""


class PythonFront(Front):
    note = "front: Python"
    if sys.platform == "linux":
        note += ". Run `morphlm plugin server` once for quicker calls."

    def __init__(self, catalogue: Catalogue, gate: Gate) -> None:
        self._gate, self._handlers = gate, _Handlers(catalogue, gate)
        self._threads = ThreadPoolExecutor(gate.places + SPARE_THREADS, "morphlm_server")
        self._server = grpc.server(self._threads, [self._handlers], options=list(OPTIONS.items()))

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
            self._handlers.end_watches()
            self.cancel_overdue(math.inf)
            stopped.wait()
        finally:
            self._server.stop(None)
            self._threads.shutdown(wait=False)

    def cancel_overdue(self, seconds: float) -> None:
        for call in self._gate.overdue(seconds):
            call.cancel()


class _Handlers(grpc.GenericRpcHandler):
    def __init__(self, catalogue: Catalogue, gate: Gate) -> None:
        self._catalogue, self._gate = catalogue, gate
        self._by_path = {path: self._handler_of(method) for path, method in METHODS.items()}
        self._watches: dict[grpc.ServicerContext, Send] = {}
        self._is_stopping = False

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        return self._by_path.get(handler_call_details.method)

    def _handler_of(self, method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        """To gRPC a method behind the gate takes a stream, so that the gate comes before a message is read."""
        match method.kind:
            case Kind.UNARY:
                return grpc.stream_unary_rpc_method_handler(partial(self._unary, method))
            case Kind.DOWNLOAD | Kind.STREAM:
                return grpc.stream_stream_rpc_method_handler(partial(self._gated, method))
            case Kind.HEALTH_CHECK:
                return grpc.unary_unary_rpc_method_handler(partial(self._check, method))
        watch: Any = partial(self._watch, method)
        watch.experimental_non_blocking = True  # every client watches, so none gets a thread
        return grpc.unary_stream_rpc_method_handler(watch)

    def _unary(self, method: Method, requests: Iterator[bytes], call: grpc.ServicerContext) -> bytes:
        [answer] = self._gated(method, requests, call)
        return answer

    def _gated(self, method: Method, requests: Iterator[bytes], call: grpc.ServicerContext) -> Iterator[bytes]:
        code = grpc.StatusCode.CANCELLED  # gRPC drops this generator if the client leaves
        try:
            self._admit(method, call)
            for request in requests if method.kind is Kind.STREAM else [next(requests, None)]:
                self._gate.set_waiting(call, False)
                for answer in self._answers(method, request):
                    self._gate.set_waiting(call, True)
                    yield answer  # gRPC comes back once it is sent
                    self._gate.set_waiting(call, False)
            code = grpc.StatusCode.OK
        except Exception as error:
            refusal = refusal_for(method.name, error)
            code = refusal.code
            _abort(call, refusal)
        finally:
            self._gate.release(call, code)

    def _admit(self, method: Method, call: grpc.ServicerContext) -> None:
        headers: dict[str, Any] = dict(call.invocation_metadata())
        self._gate.admit(call, method.name, headers.get("authorization", ""))

    def _answers(self, method: Method, request: bytes | None) -> Iterable[bytes]:
        answer = None if request is None else self._catalogue.fast_path.answer(method.name, request)
        return answers(self._catalogue, method, request) if answer is None else [answer]

    def _check(self, method: Method, request: bytes, call: grpc.ServicerContext) -> bytes:
        try:
            [answer] = answers(self._catalogue, method, request)
        except Exception as error:
            _abort(call, refusal_for(method.name, error))
        return answer

    def _watch(self, method: Method, request: bytes, call: grpc.ServicerContext, send: Send) -> None:
        """It takes no lock. grpc_health's servicer waits for a send while it holds one that gRPC's only polling thread
        takes whenever a watch ends. A client that leaves while another arrives then freezes the whole server."""
        send(self._check(method, request, call))
        self._watches[call] = send
        forget: Any = partial(self._watches.pop, call, None)
        if not call.add_callback(forget):
            forget()
        if self._is_stopping:
            self.end_watches()

    def end_watches(self) -> None:
        """Tell the clients, and end their calls, which would hold up a server that is stopping."""
        self._is_stopping = True
        with suppress(KeyError):
            while True:
                _, send = self._watches.popitem()
                send(HealthCheckResponse(status=HealthCheckResponse.NOT_SERVING).SerializeToString())
                send(None)


def _abort(call: grpc.ServicerContext, refusal: Refusal) -> NoReturn:
    call.set_trailing_metadata(refusal.trailers)
    call.abort(refusal.code, str(refusal))
