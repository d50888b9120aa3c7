"""How much memory there is, and running under `ulimit -v` or `ulimit -d`.

A BLAS library takes memory as it loads and when a thread first calls it, and cannot report that there is none: it
hangs, or ends the process. So under a limit, ample room is required beforehand, and MemoryError raised without it.
"""

import mmap
import os
import resource
import sys
from contextlib import AbstractContextManager, suppress
from functools import cache
from itertools import product
from pathlib import Path

from morphlm.cores import usable_cores

_ROOM = 64 << 20  # ample for a library's code, or for one thread's stack and products
_LIMIT_A_THREAD = 2048 << 20
_M_ARENA_MAX = -8  # of glibc's `mallopt`
_CGROUP_LIMITS = (("/sys/fs/cgroup", "memory.max"), ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"))


def memory_limit() -> int | None:
    """In bytes."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def usable_memory() -> int:
    """In bytes: the least of the machine's memory, the limits of this process's cgroups, and `memory_limit`."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), memory_limit()]
    own = Path("/proc/self/cgroup")
    for line in own.read_text().splitlines() if own.exists() else ():
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder, (root, name) in product((group, *group.parents), _CGROUP_LIMITS):
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                limits.append(int(Path(root, folder, name).read_text()))
    return min(limit for limit in limits if limit)


def has_room(size: int) -> bool:
    try:
        mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except (OSError, MemoryError):
        return False
    return True


@cache
def require_room_for_blas(threads: int) -> None:
    """Call this just before so many new threads use BLAS at once. It keeps what they take, so once is enough."""
    if not memory_limit():
        return
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":  # whose malloc would set as much again aside for each thread
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    if not has_room(threads * _ROOM):
        raise MemoryError


def one_blas_thread() -> AbstractContextManager[object]:
    """For a block that multiplies with NumPy, and whose results must not depend on the number of cores."""
    from threadpoolctl import threadpool_limits

    if memory_limit():
        _start_blas()
    limits: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limits


def load_blas_within(limit: int) -> None:
    """For a program's start, before NumPy is imported: gives BLAS no more threads than `limit` can afford."""
    asked = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    wanted = int(asked) if asked.isdecimal() else usable_cores()
    threads = max(1, min(wanted, limit // _LIMIT_A_THREAD))
    os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    sys.meta_path.insert(0, _RoomCheck((1 + threads) * _ROOM))
    _start_blas()


@cache
def _start_blas() -> None:
    """A first product, so that NumPy's BLAS takes its memory while there is some."""
    import numpy as np

    if not has_room(_ROOM):
        raise MemoryError
    square = np.ones((256, 256), np.float32)
    np.matmul(square, square)


class _RoomCheck:
    """An import hook that finds nothing. It sees the packages that load a BLAS, whoever imports them."""

    def __init__(self, size: int) -> None:
        self._size = size

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("numpy", "scipy.linalg", "scipy.special") and not has_room(self._size):
            raise MemoryError
