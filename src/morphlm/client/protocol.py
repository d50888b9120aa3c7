"""What the server and its client agree on beside the messages of proto/: limits, credentials and how batches split."""

import os
import re
from collections.abc import Sequence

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


def split_into_messages(strings: Sequence[bytes]) -> list[Sequence[bytes]]:
    """Runs that each fit a message. A larger string goes alone, and no strings make one empty run."""
    if len(strings) <= 1 or _fit_one_message(strings):
        return [strings]
    half = len(strings) // 2
    return split_into_messages(strings[:half]) + split_into_messages(strings[half:])


def split_ngrams(words: Sequence[bytes], lengths: Sequence[int]) -> list[tuple[Sequence[bytes], Sequence[int]]]:
    """`split_into_messages` for n-grams that are laid end to end."""
    if len(lengths) <= 1 or _fit_one_message(words):
        return [(words, lengths)]
    half = len(lengths) // 2
    cut = sum(lengths[:half])
    return split_ngrams(words[:cut], lengths[:half]) + split_ngrams(words[cut:], lengths[half:])


def _fit_one_message(strings: Sequence[bytes]) -> bool:
    return len(strings) <= MAX_BATCH and sum(map(len, strings)) + _FRAME_BYTES * len(strings) <= _MESSAGE_BYTES
