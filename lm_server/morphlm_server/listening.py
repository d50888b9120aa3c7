"""Where a server listens, and with which certificate. Checked first, as gRPC does not say why it cannot bind."""

import errno
import ipaddress
import os
import socket
import ssl
from dataclasses import replace
from pathlib import Path

from morphlm.client.address import Address, Endpoint
from morphlm.client.protocol import read_pem
from morphlm.errors import MorphlmError, quote
from morphlm.text.files import StrPath
from morphlm_server.front import Front


class Listener:
    def __init__(self, listen: str, tls_cert: StrPath | None, tls_key: StrPath | None) -> None:
        self._listen = listen
        self._credentials = _credentials(tls_cert, tls_key)
        if not listen.startswith("unix:"):
            self.address = Address("", (free_endpoint(listen),), tls=self._credentials is not None)
        elif self._credentials is not None:
            raise MorphlmError("TLS is for HOST:PORT. A Unix socket is guarded by its file's permissions.")
        else:
            path = Path(listen.removeprefix("unix:").removeprefix("//")).absolute()
            _check_socket(path)
            self.address = Address("", socket_path=str(path))

    @property
    def is_open(self) -> bool:
        """Whether other machines may reach it."""
        ips = [ip for endpoint in self.address.replicas for ip in endpoint.resolve()]
        return not all(ipaddress.ip_address(ip).is_loopback for ip in ips)

    def bind(self, front: Front) -> None:
        """Afterwards `address` is where clients find the server."""
        target = str(self.address.replicas[0]) if self.address.replicas else self.address.target()
        port = front.listen(target, self._credentials)
        if not port:
            raise MorphlmError(f"cannot listen on {self._listen}")
        for endpoint in self.address.replicas:
            host = socket.gethostname() if endpoint.host in ("0.0.0.0", "::") else endpoint.host
            self.address = replace(self.address, replicas=(Endpoint(host, port),))


def free_endpoint(text: str) -> Endpoint:
    if (endpoint := Endpoint.parse(text)) is None:
        raise MorphlmError(f"cannot listen on {quote(text)}: expected HOST:PORT, such as 127.0.0.1:50051")
    ips, errors = endpoint.resolve(), []
    for ip in ips:
        try:
            socket.create_server((ip, endpoint.port), family=socket.AF_INET6 if ":" in ip else socket.AF_INET).close()
        except OSError as error:
            errors.append(error.errno or errno.EINVAL)
    if errno.EADDRINUSE in errors:  # gRPC would settle for the name's other addresses
        raise MorphlmError(f"cannot listen on {text}: port {endpoint.port} is already in use")
    if len(errors) == len(ips):
        raise MorphlmError(f"cannot listen on {text}: {os.strerror(errors[0]) if errors else 'the host is unknown'}")
    return endpoint


def _check_socket(path: Path) -> None:
    """gRPC would take a live server's socket from it, just as it clears away a dead one's."""
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            if not path.is_socket():
                probe.bind(str(path))
                path.unlink()
            elif probe.connect_ex(str(path)) != errno.ECONNREFUSED:
                raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE))
    except OSError as error:
        raise MorphlmError(f"cannot listen on unix:{path}: {error.strerror or error}") from None


def _credentials(cert: StrPath | None, key: StrPath | None) -> tuple[bytes, bytes] | None:
    if cert is None and key is None:
        return None
    if cert is None or key is None:
        raise MorphlmError("TLS needs both a certificate and its key")
    pair = read_pem(key), read_pem(cert)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise MorphlmError(f"{cert}, {key}: expected a PEM certificate and its own key, with no passphrase") from None
    return pair
