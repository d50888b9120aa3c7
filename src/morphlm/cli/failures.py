"""When a command fails or is stopped: one printable line says why, and unfinished files are removed."""

import errno
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from morphlm.cli.streams import printable
from morphlm.errors import MorphlmError
from morphlm.memory_limit import has_room, memory_limit

_SECONDS_TO_CLEAN_UP = 5
_NEARLY_FULL = 128 << 20


def clean_up_on_signals() -> None:
    """Not under a memory limit: a library may then spin where no handler can run, so signals keep their force."""

    def unwind(number: int, _: object) -> NoReturn:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_SECONDS_TO_CLEAN_UP)  # ends the process if a thread that it waits for never does
        sys.exit(128 + number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if memory_limit() is None and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, unwind)


@contextmanager
def failures_as_one_line() -> Iterator[None]:
    try:
        try:
            yield
        except SystemExit:  # how Typer ends, even after success
            if sys.stdout:
                sys.stdout.flush()
            raise
    except BrokenPipeError:
        sys.exit(1)
    except MorphlmError as error:
        _fail(str(error))
    except Exception as error:
        if _is_lack_of_memory(error):
            limit = memory_limit()
            _fail(f"out of memory: this process is limited to {limit >> 20:,} MiB" if limit else "out of memory")
        if isinstance(error, OSError):
            _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        raise


def _is_lack_of_memory(error: Exception) -> bool:
    """Near a limit it has many guises, such as a library that cannot be mapped or a thread that cannot start."""
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or not has_room(_NEARLY_FULL)


def _fail(message: str) -> NoReturn:
    with suppress(OSError, AttributeError):  # the first failure is the one to report
        sys.stdout.flush()
    print("error:", printable(" ".join(message.splitlines())), file=sys.stderr)
    sys.exit(1)
