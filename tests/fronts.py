"""Chooses the front of the servers that tests start, whatever the user has built."""

import fcntl
import os
import sys
from contextlib import contextmanager

import pytest
from support import run

from morphlm_server._fast_path import FastPath

once = pytest.mark.parametrize("front", ["python"], indirect=True)
"""For a test of tests/server that does not depend on the front."""


def built(tmp_path_factory):
    """The folder that `morphlm plugin server` fills, or None without Linux or gRPC. A run builds it once."""
    if sys.platform != "linux":
        return None
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "front"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(folder.glob("*.so")):
            result = run("plugin", "server", env={"MORPHLM_FRONT_DIR": str(folder)})
            if "gRPC's library was not found" in result.stderr:
                return None
            assert result.returncode == 0, result.stderr
    return folder


@contextmanager
def using(front, tmp_path_factory):
    """`front` is "native" or "python"."""
    folder = built(tmp_path_factory) if front == "native" else tmp_path_factory.mktemp("no-front")
    if not folder:
        pytest.skip("the native front needs Linux and gRPC's library")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHLM_FRONT_DIR", str(folder))
        yield front


class EmptyFastPath(FastPath):
    """In place of `catalogue.FastPath`, it leaves every request to `service`."""

    def offer(self, *_):
        pass
