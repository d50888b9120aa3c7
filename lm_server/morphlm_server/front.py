"""What a server needs of its front: the part that speaks gRPC, keeps the gate, and reports health."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import IntEnum

from google.protobuf.descriptor import MethodDescriptor

from morphlm.client.protocol import MAX_REQUEST_BYTES

OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would share the port in silence
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    "grpc.http2.min_ping_interval_without_data_ms": 1000,  # lets clients find a dead server by pings
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 60_000,  # frees the streams of clients that vanished
}


class Lane(IntEnum):
    """Each has its own places, so that clients who are slow to read keep nobody from scoring or from starting."""

    REQUEST = 0
    STREAM = 1
    VOCABULARY = 2
    PULL = 3

    @classmethod
    def of(cls, method: MethodDescriptor) -> "Lane":
        if method.client_streaming:
            return cls.STREAM
        return {"ReadVocabulary": cls.VOCABULARY, "Pull": cls.PULL}.get(method.name, cls.REQUEST)


def most_threads(max_requests: int) -> int:
    """One for each place of each lane, and some for refusals and health checks."""
    return len(Lane) * max_requests + 16


class Front(ABC):
    note: str
    """Tells the user which one is in use."""

    @abstractmethod
    def listen(self, target: str, key_pair: tuple[bytes, bytes] | None) -> int:
        """The port, or 0 on failure. `key_pair` is a key and its certificate in PEM."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self, grace: float) -> None:
        """Give requests in progress that many seconds. A KeyboardInterrupt meanwhile gives up on them."""

    @abstractmethod
    def admitted(self, lane: Lane) -> int:
        """The calls that are in progress."""

    @abstractmethod
    def end_stalled(self, seconds: float) -> None:
        """Cancel the calls, other than streams, that have waited so long for their client to send or to read."""

    def failures(self) -> Iterator[tuple[str, str, int]]:
        """A method, a status code, and how many calls ended so unknown to the dispatcher."""
        return iter(())
