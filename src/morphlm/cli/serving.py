"""Commands that put models on a server and take them from one."""

import logging
import re
import signal
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Annotated

import typer

import morphlm
from morphlm.cli.console import command_group, progress_bar
from morphlm.errors import MorphlmError
from morphlm.text.files import read_lines

app = command_group()
log = logging.getLogger(__name__)


@app.command()
def serve(
    models: Annotated[
        list[str], typer.Argument(metavar="[NAME=]MODEL...", help="Without NAME, a model is named after its file.")
    ],
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT|unix:PATH", help="Where to listen. Port 0 takes a free one.")
    ] = "127.0.0.1:50051",
    cache_mb: Annotated[float, typer.Option(metavar="N", help="MiB of the cache of scores that all share.")] = 64,
    max_requests: Annotated[int, typer.Option(metavar="N", help="Requests at once; more are refused.")] = 128,
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Holds the token that clients must send.", show_default="$MORPHLM_TOKEN"),
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate chain, in PEM.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key, in PEM.")] = None,
    metrics: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Let other machines use and copy the models without a token.")
    ] = False,
) -> None:
    """Serve models over gRPC, and print their addresses.

    A model is replaced when its file changes, or on SIGHUP. SIGTERM and Ctrl-C let requests finish, then stop.
    """
    from morphlm.client.protocol import checked_token, token_from_environment
    from morphlm_server import Server

    if token_file:
        token: str | None = checked_token("\n".join(line for _, line in read_lines(token_file)), str(token_file))
    else:
        token = token_from_environment()
    signals = SimpleQueue[int]()

    def enqueue(number: int, _: object) -> None:
        signals.put(number)

    signal.signal(signal.SIGHUP, enqueue)
    with Server(
        _by_name(models),
        listen,
        cache_mb=cache_mb,
        max_requests=max_requests,
        token=token,
        tls_cert=tls_cert,
        tls_key=tls_key,
        metrics=metrics,
        public=public,
    ) as server:
        signal.signal(signal.SIGTERM, enqueue)
        usual_interrupt = signal.signal(signal.SIGINT, enqueue)
        if server.metrics_url:
            log.info("metrics at %s", server.metrics_url)
        print(*server.addresses.values(), sep="\n", flush=True)
        while _next_of(signals) == signal.SIGHUP:
            server.reload()
        signal.signal(signal.SIGINT, usual_interrupt)
        log.info("stopping")


def _next_of(signals: SimpleQueue[int]) -> int:
    """A signal that reaches another thread, or comes just before a wait, is handled only when that wait ends."""
    while True:
        with suppress(Empty):
            return signals.get(timeout=0.2)


def _by_name(arguments: list[str]) -> dict[str, str]:
    models: dict[str, str] = {}
    for argument in arguments:
        if (named := re.fullmatch(r"([^=/]+)=(.+)", argument)) and not Path(argument).exists():
            name, model = named.groups()
        else:
            file = re.sub(r"\.(gz|xz|bz2|zst)$", "", argument.rpartition("?model=")[2])
            name = re.sub(r"^\W|[^\w.-]", "_", Path(file).stem)[:100] or "model"
            model = argument
        if name in models:
            raise MorphlmError(f"{models[name]} and {model} would both be named {name}. Name them with NAME=MODEL.")
        models[name] = model
    return models


@app.command()
def pull(
    address: Annotated[str, typer.Argument(metavar="grpc://HOST:PORT/NAME", help="A served model.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="Where to put the copy.")],
) -> None:
    """Copy a served model, checked, for local use."""
    with progress_bar() as progress:
        files = morphlm.pull(address, output, progress=progress)
    log.info("wrote %s", ", ".join(map(str, files)))
