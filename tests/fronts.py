"""Chooses the front of the servers that tests start, whatever the user has built."""

import fcntl
import os
import sys
from contextlib import contextmanager

import pytest
from support import run


def native_folder(tmp_path_factory):
    """What `morphlm plugin server` fills. The processes of one run share a build."""
    if sys.platform != "linux":
        pytest.skip("the native front is built on Linux")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "front"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(folder.glob("*.so")):
            result = run("plugin", "server", env={"MORPHLM_FRONT_DIR": str(folder)})
            if "gRPC's library was not found" in result.stderr:
                pytest.skip("needs gRPC's library")
            assert result.returncode == 0, result.stderr
    return folder


@contextmanager
def using(front, tmp_path_factory):
    """`front` is "native" or "python"."""
    folder = native_folder(tmp_path_factory) if front == "native" else tmp_path_factory.mktemp("no-front")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHLM_FRONT_DIR", str(folder))
        yield front
