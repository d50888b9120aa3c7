"""A server in a process of its own, as users run it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from measuring import WORK

import morphlm
from morphlm.client.native_front import native_front_path

FRONTS = ("native", "python")


@cache
def _folder_of(front: str) -> str:
    """The native front is built on first use."""
    folder = os.environ["MORPHLM_FRONT_DIR"] = str(WORK / f"front-{front}")
    if front == "native" and not native_front_path().exists():
        morphlm.build_plugin("server")
    return folder


@contextmanager
def serving(*arguments: object, front: str = "native") -> Iterator[tuple[subprocess.Popen[str], str]]:
    """The process of `morphlm serve`, and its HOST:PORT."""
    command = [sys.executable, "-m", "morphlm", "serve", "--listen", "127.0.0.1:0", *map(str, arguments)]
    env = os.environ | {"MORPHLM_FRONT_DIR": _folder_of(front)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=env) as process:
        try:
            if not process.stdout or not (address := process.stdout.readline()):
                sys.exit(f"this did not start: {' '.join(command)}")
            yield process, address.split("/")[2]
        finally:
            process.terminate()
