"""Opening input, which may be compressed or `-`."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

from morphlm.errors import InputError

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]

STDIN = "-"
COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst")
BOM = "\ufeff"
MODEL_MAGIC = b"\x89MORPHLM"
KENLM_MAGIC = b"mmap lm "
MAX_LINE_BYTES = 16 << 20

_HEAD_BYTES = 1 << 16
_printed_to: os.stat_result | None = None


def as_paths(paths: Paths) -> list[StrPath]:
    """One path or several, as a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def file_status(file: StrPath | IO[Any]) -> os.stat_result | None:
    """Of the regular file that a name or a stream leads to, if there is one."""
    try:
        status = Path(file).stat() if isinstance(file, str | os.PathLike) else os.fstat(file.fileno())
    except (OSError, ValueError, AttributeError):  # a stream may be closed, in memory or None
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def reserve_standard_output() -> None:
    """For a command, which prints its results: from now on, the file that they go to is refused as an input."""
    global _printed_to
    _printed_to = file_status(sys.stdout)


def open_stored(path: StrPath) -> BinaryIO:
    """A file's bytes as they are stored. Raises OSError, or InputError if the command prints to that file."""
    _refuse_printed_to(path, path)
    return Path(path).open("rb")


def _refuse_printed_to(path: StrPath, file: StrPath | IO[Any]) -> None:
    if _printed_to and (status := file_status(file)) and os.path.samestat(status, _printed_to):
        raise InputError(path, None, "is also where standard output goes. Choose another output.")


class _Decompressed(io.RawIOBase):
    """Each decompressor has exceptions of its own. This turns them all into InputError."""

    def __init__(self, path: StrPath, stream: Any) -> None:
        self._path, self._stream = path, stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))  # readinto1 would wait for more from a pipe, with a line in hand
        except EOFError:
            raise InputError(self._path, None, "the compressed data is cut short") from None
        except Exception as error:
            raise InputError(self._path, None, f"cannot be read or decompressed: {error}") from None
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_input(path: StrPath) -> Iterator[BinaryIO]:
    """The decompressed bytes of a file. A failure to open, read or decompress it becomes an InputError."""
    from xopen import xopen

    with ExitStack() as opened:
        if path == STDIN:
            _refuse_printed_to(path, sys.stdin)
        try:
            raw = sys.stdin.buffer if path == STDIN else opened.enter_context(open_stored(path))
            stream = xopen(raw, "rb", threads=0)
        except OSError as error:
            raise InputError(path, None, error.strerror or str(error)) from None
        yield io.BufferedReader(_Decompressed(path, stream), 1 << 16)


def head_of(path: StrPath, size: int = _HEAD_BYTES) -> bytes:
    """Enough of a regular file, decompressed, to tell its kind. Nothing if it cannot be read."""
    with suppress(InputError), open_input(Path(path)) as stream:
        return stream.read(size)
    return b""


def read_lines(path: StrPath, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line with its number, from 1, and without its line end or a byte-order mark. Blank lines are kept."""
    for number, line in lines_or_faults(path, encoding):
        if isinstance(line, InputError):
            raise line
        yield number, line.removeprefix(BOM)


def lines_or_faults(path: StrPath, encoding: str = "utf-8") -> Iterator[tuple[int, str | InputError]]:
    """For readers that can go on past a line that is not text: it comes as its error. Byte-order marks are kept."""
    with open_input(path) as stream:
        for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if number == 1:
                _check_first_line(path, raw)
            if len(raw) > MAX_LINE_BYTES:
                yield number, _too_long(path, number)
                while raw and not raw.endswith(b"\n"):
                    raw = stream.readline(MAX_LINE_BYTES)
            else:
                yield number, _decode(path, number, raw, encoding)


def read_raw_lines(path: StrPath) -> Iterator[str]:
    """For a job that writes the lines back. Each keeps its end, and bytes that are not UTF-8 become surrogates."""
    with open_input(path) as stream:
        for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            decode_line(path, number, raw, "latin-1")  # which refuses only what is not text
            if len(raw) > MAX_LINE_BYTES:
                raise _too_long(path, number)
            yield raw.decode("utf-8", "surrogateescape")


def _too_long(path: StrPath, number: int) -> InputError:
    return InputError(path, number, f"is longer than the limit of {MAX_LINE_BYTES >> 20} MiB a line")


def decode_line(path: StrPath, number: int, raw: bytes, encoding: str = "utf-8") -> str:
    """What `read_lines` makes of a line's bytes, for a reader that cuts them itself."""
    if number == 1:
        _check_first_line(path, raw)
    line = _decode(path, number, raw, encoding)
    if isinstance(line, InputError):
        raise line
    return line.removeprefix(BOM)


def _decode(path: StrPath, number: int, raw: bytes, encoding: str) -> str | InputError:
    if 0 in raw:
        return InputError(path, number, "holds a NUL byte, so it is binary or UTF-16. Save it as UTF-8 text.")
    try:
        return raw.decode(encoding).rstrip("\r\n")
    except UnicodeDecodeError as error:
        found = f"is not {encoding.upper()} (byte 0x{raw[error.start]:02x})"
        return InputError(path, number, f"{found}. Convert its encoding, with iconv for one.")
    except LookupError:
        raise InputError(path, None, f"there is no encoding called {encoding!r}") from None


def _check_first_line(path: StrPath, raw: bytes) -> None:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(path, 1, "is UTF-16. Save it as UTF-8 text.")
    if raw.startswith((MODEL_MAGIC, KENLM_MAGIC)):
        raise InputError(path, None, "is a language model, not text")
    if not raw.endswith(b"\n") and b"\r" in raw.rstrip(b"\r"):
        raise InputError(path, 1, "ends its lines with CR alone. Save it with LF or CRLF line ends.")
