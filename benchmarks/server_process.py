"""A server in a process of its own, as users run it."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """The process of `morphlm serve`, and its HOST:PORT."""
    command = [sys.executable, "-m", "morphlm", "serve", "--listen", "127.0.0.1:0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            if not process.stdout or not (address := process.stdout.readline()):
                sys.exit(f"this did not start: {' '.join(command)}")
            yield process, address.split("/")[2]
        finally:
            process.terminate()
