"""How much memory there is, and running under `ulimit -v` or `ulimit -d`.

OpenBLAS maps a buffer for each of its threads as it loads, and later one for each thread that calls it. It cannot
report a failure: it tries again for ever, or ends the process. So room is checked first, and MemoryError raised.
"""

import ctypes
import mmap
import os
import resource
import sys
from contextlib import suppress
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Literal

from morphlm.cores import usable_cores

_MIB = 1 << 20
_LIBRARY = 64 * _MIB  # OpenBLAS's code, and the module that brings it in
_BUFFER = 34 * _MIB  # in NumPy's and SciPy's wheels
_DEFAULT_BUFFER = 130 * _MIB  # in other builds
_STACK = 8 * _MIB
_LIMIT_A_THREAD = 2048 * _MIB
_CGROUP_LIMITS = (("/sys/fs/cgroup", "memory.max"), ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"))
_LINKED_TO_BLAS = {"numpy": "numpy.linalg._umath_linalg", "scipy": "scipy.linalg.cython_blas"}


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


def reserve_blas_buffers(package: Literal["numpy", "scipy"], callers: int) -> None:
    """Call this before `callers` threads use the package's BLAS at once. OpenBLAS keeps the buffers for them."""
    if memory_limit() is None:
        return
    blas = ctypes.CDLL(import_module(_LINKED_TO_BLAS[package]).__file__)
    from_wheel = any(hasattr(blas, f"scipy_openblas_get_config{suffix}") for suffix in ("", "64_"))
    if not hasattr(blas, "blas_memory_alloc"):
        if from_wheel and package == "numpy":  # its later wheels hide the function, but a product maps one buffer
            if not has_room(_BUFFER):
                raise MemoryError
            square = import_module("numpy").ones((256, 256), "float32")
            _ = square @ square
        return
    blas.blas_memory_alloc.restype = ctypes.c_void_p
    buffers: list[int] = []
    while len(buffers) < callers and has_room(_BUFFER if from_wheel else _DEFAULT_BUFFER):
        buffers.append(blas.blas_memory_alloc(0))
    for buffer in buffers:
        blas.blas_memory_free(ctypes.c_void_p(buffer))
    if len(buffers) < callers:
        raise MemoryError


def load_blas_within(limit: int) -> None:
    """For a program's start, before NumPy is imported: gives BLAS no more threads than `limit` can afford."""
    asked = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    threads = max(1, min(int(asked) if asked.isdecimal() else usable_cores(), limit // _LIMIT_A_THREAD))
    os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    sys.meta_path.insert(0, _RoomCheck(_LIBRARY + threads * (_BUFFER + _STACK)))
    reserve_blas_buffers("numpy", 1)


class _RoomCheck:
    """An import hook that finds nothing. It sees the packages that load a copy of OpenBLAS, whoever imports them."""

    def __init__(self, size: int) -> None:
        self._size = size

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("numpy", "scipy.linalg", "scipy.special") and not has_room(self._size):
            raise MemoryError
