"""What a model costs: its size, and the time that it takes to score a text."""

import time
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from morphlm.models.backend import Backend
from morphlm.models.loading import is_address
from morphlm.models.mixture import MixtureBackend

_UNSEEN = b"\x1f\x1e"  # a word that no text is likely to share


def bytes_of(name: str, backend: Backend) -> int | None:
    """A mixture counts each component once. None if a part came from a pipe, or from a server that does not tell."""
    sizes = dict(_parts(name, backend)).values()
    return None if None in sizes else sum(filter(None, sizes))


def _parts(name: str, backend: Backend) -> Iterator[tuple[Hashable, int | None]]:
    if is_address(name):
        yield name, backend.info().get("bytes")
    elif isinstance(backend, MixtureBackend):
        for part, component in zip(backend.names, backend.components, strict=True):
            yield from _parts(part, component)
    elif Path(name).is_file():
        status = Path(name).stat()
        yield (status.st_dev, status.st_ino), status.st_size
    else:
        yield name, None


def seconds_to_score(backend: Backend, sentences: Sequence[bytes]) -> float:
    """Call this before `backend` has scored any of the text, as a second pass finds its scores in the cache."""
    backend.totals([_UNSEEN])  # a mixture finishes loading when it first meets an unseen word
    start = time.perf_counter()
    backend.totals(sentences)
    return max(time.perf_counter() - start, 1e-9)
