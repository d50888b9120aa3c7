"""What a server needs of its front, the part that speaks gRPC.

A front only carries bytes. It asks the gate whether to admit a call, offers each request to the fast path, and takes
those that the fast path declines to `dispatch.answers`.
"""

from abc import ABC, abstractmethod

from morphlm.client.protocol import MAX_REQUEST_BYTES

OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would share the port in silence
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    "grpc.http2.min_ping_interval_without_data_ms": 1000,  # lets clients find a dead server by pings
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 60_000,  # frees the streams of clients that vanished
}
SPARE_THREADS = 16  # for refusals and health checks, beside one for each of the gate's places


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
    def cancel_overdue(self, seconds: float) -> None:
        """Cancel the calls that the gate finds overdue, if a client may keep a call waiting for that long."""
