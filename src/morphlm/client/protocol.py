"""What the server and its client agree on beside the messages of proto/: limits, credentials and how batches split."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError
from morphlm.text.files import StrPath, read_lines

SERVICE = "morphlm.v1.LanguageModel"
MAX_REQUEST_BYTES = 4 << 20
MAX_DRAWS = 16  # in a request: each may take a KenLM binary a pass over its vocabulary
MAX_BATCH = 100_000
BUSY_TRAILER = ("morphlm-reason", "busy")  # in the trailing metadata

_MESSAGE_BYTES = 1 << 20
_FRAME_BYTES = 5  # at most, around each string of a message


def checked_token(token: str, origin: str) -> str:
    """The token without the white space around it. The message never quotes it."""
    token = token.strip()
    if not re.fullmatch(r"[!-~]{1,4096}", token):
        raise MorphlmError(f"{origin}: a token is 1 to 4096 printable ASCII characters, on one line and with no spaces")
    return token


def token_from_environment() -> str | None:
    token = os.environ.get("MORPHLM_TOKEN")
    return checked_token(token, "MORPHLM_TOKEN") if token else None


def read_pem(path: StrPath) -> bytes:
    return "".join(f"{line}\n" for _, line in read_lines(path)).encode()


def cumulative_bytes(strings: Sequence[bytes]) -> NDArray[np.int64]:
    """Entry i bounds the room that the first i strings take in a message."""
    sizes = np.fromiter(map(len, strings), np.int64, len(strings))
    return np.concatenate(([0], np.cumsum(sizes + _FRAME_BYTES)))


def fits_one_message(strings: Sequence[bytes]) -> bool:
    """The usual case, told without arrays."""
    return len(strings) <= MAX_BATCH and sum(map(len, strings)) + _FRAME_BYTES * len(strings) <= _MESSAGE_BYTES


def split_into_messages(strings: Sequence[bytes]) -> Iterable[slice]:
    return [slice(None)] if fits_one_message(strings) else split_by_bytes(cumulative_bytes(strings))


def split_by_bytes(cumulative: NDArray[np.int64]) -> Iterator[slice]:
    """Runs of items that each fit a message. A larger item goes alone, and no items make one empty run."""
    start, count = 0, len(cumulative) - 1
    while True:
        fitting = int(cumulative.searchsorted(cumulative[start] + _MESSAGE_BYTES, "right")) - 1
        stop = min(max(fitting, start + 1), start + MAX_BATCH, count)
        yield slice(start, stop)
        if stop == count:
            return
        start = stop
