"""Starts and stops a server."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from glob import glob
from typing import Self

from morphlm.client.native_front import native_front_path
from morphlm.client.protocol import checked_token
from morphlm.engine._language_model import Cache
from morphlm.errors import MorphlmError
from morphlm.text.files import StrPath
from morphlm_server._gate import Gate
from morphlm_server.catalogue import Catalogue
from morphlm_server.front import Front
from morphlm_server.listening import Listener, free_endpoint
from morphlm_server.metrics import Metrics
from morphlm_server.native_front import NativeFront
from morphlm_server.python_front import PythonFront

log = logging.getLogger(__name__)

_CHORE_SECONDS = 0.5  # between looks for changed files and overdue calls
_PATIENCE_SECONDS = 30  # with a client that neither sends its request nor takes the next part of its answer
_DRAIN_SECONDS = 25  # schedulers commonly kill 30 s after SIGTERM


class Server:
    """Serves `models`, a MODEL for each name, on threads of its own until `stop` or the end of a `with` block.

    The options are those of `morphlm serve`, but by default it takes a free port. `addresses` has each model's
    address, and `metrics_url` is set if `metrics` is. Raises MorphlmError if it cannot start.
    """

    def __init__(
        self,
        models: Mapping[str, StrPath],
        listen: str = "127.0.0.1:0",
        *,
        cache_mb: float = 64,
        max_requests: int = 128,
        token: str | None = None,
        tls_cert: StrPath | None = None,
        tls_key: StrPath | None = None,
        metrics: str | None = None,
        public: bool = False,
    ) -> None:
        if not (0 <= cache_mb <= 1 << 16 and 1 <= max_requests <= 4096):
            raise MorphlmError("the cache must be from 0 to 65536 MiB, and the limit of requests from 1 to 4096")
        token = None if token is None else checked_token(token, "the server's token")
        listener = Listener(listen, tls_cert, tls_key)
        if listener.is_open and token is None and not public:
            raise MorphlmError(
                f"anyone who can reach {listen} could use and copy the models. Give --token-file, --tls-cert and "
                "--tls-key, or --public if that is meant."
            )
        metrics_endpoint = None if metrics is None else free_endpoint(metrics)
        cache = Cache(int(cache_mb * 2**20))
        self._catalogue = Catalogue({name: os.fspath(model) for name, model in models.items()}, cache)
        gate = Gate(token or "", max_requests)
        front = _front(self._catalogue, gate)

        with ExitStack() as started:
            page = Metrics(self._catalogue, gate, cache)
            self.metrics_url = metrics_endpoint and started.enter_context(page.served_at(metrics_endpoint))
            listener.bind(front)
            front.start()
            started.callback(front.stop, _DRAIN_SECONDS)
            started.callback(gate.close_to_streams)
            stopping = threading.Event()
            for chore in (self._catalogue.refresh, lambda: front.cancel_overdue(_PATIENCE_SECONDS)):
                threading.Thread(target=_repeat, args=[chore, stopping], daemon=True).start()
            started.callback(stopping.set)
            self._started = started.pop_all()

        self.addresses = {name: str(replace(listener.address, model=name)) for name in models}
        log.info("%s", front.note)
        if listener.is_open and token is not None and tls_cert is None:
            log.warning("%s has no TLS, so clients on other machines send the token only through a TLS proxy", listen)

    def reload(self) -> None:
        """Read every model's files again now. A model that fails to load stays as it was, with a warning."""
        self._catalogue.refresh(at_once=True)

    def stop(self) -> None:
        """Take no new requests, and return when those in progress are answered."""
        self._started.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _repeat(chore: Callable[[], None], stopping: threading.Event) -> None:
    while not stopping.wait(_CHORE_SECONDS):
        chore()


def _front(catalogue: Catalogue, gate: Gate) -> Front:
    library = native_front_path()
    built = glob("front-*.so", root_dir=library.parent)  # noqa: PTH207 - empty also where the folder cannot be read
    if library.name in built:
        try:
            return NativeFront(library, catalogue, gate)
        except (OSError, AttributeError) as error:  # as after an upgrade of the system's gRPC
            log.warning("the native front does not load: %s", error)
    elif built:
        log.warning("the native front in %s was built for another release or machine, and is not used", library.parent)
    return PythonFront(catalogue, gate)
