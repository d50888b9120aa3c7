"""What a client is told when its call fails."""

import logging

import grpc
from google.protobuf.message import DecodeError

from morphlm.errors import MorphlmError

log = logging.getLogger(__name__)

STATUS_CODES = {code.value[0]: code for code in grpc.StatusCode}


class Refusal(Exception):
    """Ends a call with a status code, a message, and any trailing metadata."""

    def __init__(self, code: grpc.StatusCode, message: str, trailers: tuple[tuple[str, str], ...] = ()) -> None:
        super().__init__(message)
        self.code, self.trailers = code, trailers


def refusal_for(method: str, error: Exception) -> Refusal:
    match error:
        case Refusal():
            return Refusal(error.code, str(error), error.trailers)  # with no traceback, which would hold the model
        case DecodeError():
            return Refusal(grpc.StatusCode.INVALID_ARGUMENT, "the request is malformed, or has a string not in UTF-8")
        case grpc.RpcError():  # the client went away, or gRPC refused the message for its size
            return Refusal(grpc.StatusCode.CANCELLED, "")
        case MorphlmError():
            log.warning("%s", error)
            return Refusal(grpc.StatusCode.UNAVAILABLE, "the server that holds this model does not answer")
    log.error("%s failed: %.300r", method, error)
    return Refusal(grpc.StatusCode.INTERNAL, "the server failed, and its log says why")
