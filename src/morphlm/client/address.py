"""A served model's address, and the target that gRPC makes of it."""

import re
import socket
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from morphlm.errors import MorphlmError

_ENDPOINT = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):([0-9]{1,5})")
_NETWORK = re.compile(r"grpc(s?)://([^/]+)/?([^/]*)/?")
_UNIX = re.compile(r"grpc\+unix://(/[^?]+)(?:\?model=(.*))?")
_LOOPBACK = ("[::1]:", "[::ffff:127.")  # as `peers` writes them


@dataclass(frozen=True)
class Endpoint:
    host: str  # an IPv6 address has no brackets
    port: int

    @classmethod
    def parse(cls, text: str) -> "Endpoint | None":
        found = _ENDPOINT.fullmatch(text)
        return cls(found[1].strip("[]"), int(found[2])) if found and int(found[2]) < 1 << 16 else None

    def resolve(self) -> list[str]:
        """The host's IP addresses, or none if it is unknown."""
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            return []
        return list(dict.fromkeys(str(address[0]) for *_, address in found))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Address:
    model: str
    replicas: tuple[Endpoint, ...] = ()
    tls: bool = False
    socket_path: str = ""

    @classmethod
    def parse(cls, text: str) -> "Address":
        if found := _UNIX.fullmatch(text):
            return cls(unquote(found[2] or ""), socket_path=unquote(found[1], errors="surrogateescape"))
        if found := _NETWORK.fullmatch(text):
            replicas = [Endpoint.parse(replica) for replica in found[2].split(",")]
            if all(replicas):
                return cls(unquote(found[3]), tuple(filter(None, replicas)), tls=bool(found[1]))
        raise MorphlmError(
            f"{text}: expected grpc://HOST:PORT/NAME, grpcs://HOST:PORT/NAME or grpc+unix:///PATH?model=NAME"
        )

    def peers(self) -> list[str]:
        """Where the server is now, sorted: each IP address of each host, or the socket. Empty if no host is known."""
        if self.socket_path:
            return [self.socket_path]
        # A list of gRPC's holds one family, so IPv4 is mapped to IPv6.
        found = ((ip, replica.port) for replica in self.replicas for ip in replica.resolve())
        return sorted({str(Endpoint(ip if ":" in ip else f"::ffff:{ip}", port)) for ip, port in found})

    def is_confidential(self, peers: Sequence[str]) -> bool:
        """Whether what is sent to `peers` is encrypted, or stays on this machine."""
        return self.tls or bool(self.socket_path) or all(peer.startswith(_LOOPBACK) for peer in peers)

    def is_among(self, hosts: Collection[str]) -> bool:
        """Whether `hosts` has the socket's path, or each replica as HOST or HOST:PORT."""
        if self.socket_path:
            return self.socket_path in hosts
        names = {host.lower() for host in hosts}
        spellings = (str(replica).lower() for replica in self.replicas)
        return all(each in names or each.rpartition(":")[0] in names for each in spellings)

    def target(self, peers: Sequence[str] = ()) -> str:
        """Some of `peers`, or by default all, in gRPC's naming scheme."""
        if self.socket_path:
            return f"unix://{quote(self.socket_path, errors='surrogateescape')}"
        return "ipv6:" + ",".join(peers or self.peers())

    def __str__(self) -> str:
        if self.socket_path:
            return f"grpc+{self.target()}" + (self.model and f"?model={self.model}")
        scheme = "grpcs" if self.tls else "grpc"
        return f"{scheme}://{','.join(map(str, self.replicas))}" + (self.model and f"/{self.model}")
